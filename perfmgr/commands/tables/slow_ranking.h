#pragma once

#include "perfmgr/commands/tables/ranking.h"

namespace perfmgr::commands {

// What --by chooses among the values that are read beside the sweep.
struct SlowCriterion {
  enum class Score : uint8_t { Sum, Rate, Highest, Lowest };

  std::string name;
  Score score{};
  std::vector<SlowSeries> series;  // for a rate, the bits and then the errors
};

// None if --by names none of them.
std::optional<SlowCriterion> parse_slow_criterion(const Arguments& arguments);

// As rank(). A count or a rate of 0 is left out.
Ranking rank(const history::Groups& groups, const SlowCriterion& criterion, Period period,
             size_t limit);

}  // namespace perfmgr::commands
