#pragma once

#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

// Asks the node at the end of a directed route about itself and one port: the given one, or else
// the one that the route enters by. The node comes back with that port alone, or not at all if any
// query failed.
void examine(SmpQueue& smps, std::vector<uint8_t> hops, std::optional<uint8_t> port,
             std::function<void(std::optional<Node>)> done);

}  // namespace perfmgr::sweep
