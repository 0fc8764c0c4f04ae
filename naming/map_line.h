#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr::naming {

// ibnetdiscover and OpenSM read lines into 256 bytes, and take the rest for another line.
constexpr size_t kLongestMapLine = 254;

// One line of a switch map. Blank lines and comments have neither a GUID nor a fault.
struct MapLine {
  std::string text;  // as written, without the line feed
  std::optional<Guid> guid;
  std::string name;     // printable; empty if the line gives none
  std::string comment;  // from its '#' on
  // Why it gives no name, or how the other tools would fail to read what was meant.
  std::string fault;
};

MapLine parse_map_line(std::string_view text);
std::vector<MapLine> parse_map_lines(std::string_view text);

// A line that every tool reads as this name. Throws UsageError if there is none.
std::string format_map_line(Guid guid, std::string_view name);

}  // namespace perfmgr::naming
