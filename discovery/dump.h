#pragma once

#include <string>
#include <string_view>

#include "fabric/names.h"

// The text that ibnetdiscover prints.
namespace perfmgr::discovery {

// Also reads ibsim's net files, and text pasted from a terminal or mail. Every link is Active, and
// what the text lacks is unknown: supported rates always, LIDs and rates in some net files.
// Throws Error naming `source` and the line.
Topology parse_dump(std::string_view text, std::string_view source);
Topology read_dump(const std::string& path);

// Nodes that are present and links that are up. Nodes without a name get their description.
std::string format_dump(const Topology& topology, const Names& names = {});

}  // namespace perfmgr::discovery
