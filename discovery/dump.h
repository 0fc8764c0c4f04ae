#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fabric/names.h"

// The text that ibnetdiscover prints.
namespace perfmgr::discovery {

// Also reads the list of -p, ibsim's net files, and pasted text. Every link is Active, and
// what the text lacks is unknown: supported rates always, LIDs and rates in some net files.
// Throws Error naming `source` and the line.
Topology parse_dump(std::string_view text, std::string_view source);
Topology read_dump(const std::string& path);

struct LabelledDump {
  Topology topology;
  std::vector<std::pair<PortKey, std::string>> labels;  // which ibdiagnet's dialect has
};

// As parse_dump, but text that describes no node gives an empty topology.
LabelledDump parse_labelled_dump(std::string_view text, std::string_view source);

constexpr size_t kLargestDump = 128'000'000;  // four times that of the largest subnet

// Nodes that are present and links that are up. Nodes without a name get their description.
std::string format_dump(const Topology& topology, const Names& names = {});

}  // namespace perfmgr::discovery
