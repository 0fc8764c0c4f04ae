#pragma once

#include "perfmgr/history/source.h"

namespace perfmgr::analysis {

// A time without one sound subnet manager. No counter shows it, yet it can keep a job's hosts from
// making connections.
struct ManagerTrouble {
  Period period;
  std::string text;  // whole sentences
};

std::vector<ManagerTrouble> find_manager_troubles(history::Source& source, Period period);

}  // namespace perfmgr::analysis
