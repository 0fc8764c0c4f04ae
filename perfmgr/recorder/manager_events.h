#pragma once

#include "fabric/event.h"
#include "fabric/subnet_manager.h"

namespace perfmgr::recorder {

// An event for each subnet manager that has changed its state or priority, come or gone. A new
// master's has the old one as its other end.
std::vector<Event> manager_changes(const SubnetManagers& before, const SubnetManagers& after,
                                   Time time);

}  // namespace perfmgr::recorder
