#pragma once

#include <string>

#include "perfmgr/analysis/run_profile.h"

namespace perfmgr::analysis {

struct Difference {
  LinkId link = 0;  // in the bad run
  LinkProfile good;
  LinkProfile bad;

  float weight() const;
  // "1xHDR, not 4xHDR; 12.3 k errors"
  std::string remark() const;
};

// Both give the links that the bad run can use, those that differ most first. This sets each
// beside itself in the good run.
std::vector<Difference> differences_in_time(const RunProfile& good, const RunProfile& bad);
// For runs at the same time: it sets each beside the good run's median link of the same kind.
std::vector<Difference> differences_in_place(const RunProfile& good, const RunProfile& bad);

}  // namespace perfmgr::analysis
