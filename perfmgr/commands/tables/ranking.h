#pragma once

#include "perfmgr/commands/tables/criterion.h"
#include "perfmgr/history/meter.h"

namespace perfmgr::commands {

struct Ranking {
  reports::Table table;
  std::vector<std::string> notes;  // on what could not be ranked
};

// The groups with the highest scores above 0 in the period, highest first.
Ranking rank(const history::Groups& groups, const Criterion& criterion, Period period,
             size_t limit);

}  // namespace perfmgr::commands
