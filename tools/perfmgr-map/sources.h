#pragma once

#include <optional>
#include <string>

#include "fabric/names.h"
#include "naming/switch_map.h"
#include "perfmgr/cli/command_line.h"

// What the global options point at.
namespace perfmgr::map_tool {

struct Fabric {
  Topology topology;
  Names names;
};

// From the dumps or the database, with names under the map; without one, as they were stored. None
// if no source was given and there is no default database to read.
std::optional<Fabric> load_fabric(const Arguments& arguments, const naming::SwitchMap* map);

[[noreturn]] void refuse_without_fabric();

// --map, or the one that the database's daemon reads, or a default file that exists, or else empty.
std::string map_to_read(const Arguments& arguments);
// The same, or else the file that ibnetdiscover would look for.
std::string map_to_edit(const Arguments& arguments);

// Why the database's names will not follow an edit of that map at once; empty if they will.
std::string why_daemon_lags(const Arguments& arguments, const std::string& map);

}  // namespace perfmgr::map_tool
