#pragma once

#include <vector>

#include "fabric/event.h"
#include "fabric/names.h"

namespace perfmgr::naming {

// Finds the nodes that have taken the place of one that is gone, and passes the names on. `names`
// has an entry, perhaps blank, for every node.
//
// A switch takes the place of another if most of the cables of each are the same. Any other node
// does if it has the other's description and switch port.
std::vector<Event> pass_on_names(const Topology& topology, Names& names, Time now);

Event replacement_event(const Node& gone, const Node& successor, Time time);

}  // namespace perfmgr::naming
