#pragma once

#include <map>
#include <memory>
#include <vector>

#include "fabric/incident.h"
#include "fabric/names.h"

namespace perfmgr::health {

// What alerts are sent from while the database cannot be written. It is stored once that is
// possible again.
struct Unsaved {
  std::vector<Notice> notices;            // oldest first
  std::map<int64_t, Incident> incidents;  // all that are open, and those that have closed meanwhile
  std::shared_ptr<const Names> names;
};

}  // namespace perfmgr::health
