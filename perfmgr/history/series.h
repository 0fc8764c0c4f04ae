#pragma once

#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/groups.h"
#include "perfmgr/history/usage.h"

namespace perfmgr::history {

// A group's activity in one step. With no samples it may span many steps.
struct Point {
  Period period;
  Usage usage;
  std::vector<SlowSummary> slow;  // parallel to CounterChoice::slow_series()
};

struct SeriesQuery {
  Period period;
  Milliseconds step;
  CounterChoice choice;
};

using PointVisitor = std::function<void(size_t group, const Point&)>;

// How many ports' worth of reading an answer takes, for choose_step: one for the whole of a large
// fabric, which has stored sums.
size_t ports_to_read(const Groups& groups, const Question& question);

// Gives one group's points in the order of time, then the next group's, in bounded memory.
void read_series(const Groups& groups, const SeriesQuery& query, const PointVisitor& visit);

}  // namespace perfmgr::history
