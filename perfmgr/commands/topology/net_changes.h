#pragma once

#include "fabric/event.h"
#include "fabric/names.h"

namespace perfmgr::commands {

// As discovery::changes, but a node that took another's place is one `replaced` event, and its
// cables count as changed only where they differ from those of the other.
std::vector<Event> net_changes(const Topology& before, const Topology& after, const Names& names,
                               Time time);

}  // namespace perfmgr::commands
