#pragma once

#include "fabric/names.h"

namespace perfmgr::commands {

// An undirected graph with a rank for each tier, and one edge for all cables between two nodes.
std::string format_graphviz(const Topology& topology, const Names& names);

}  // namespace perfmgr::commands
