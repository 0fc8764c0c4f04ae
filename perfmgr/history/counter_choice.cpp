#include "perfmgr/history/counter_choice.h"

#include <algorithm>
#include <iterator>

namespace perfmgr::history {

CounterSet CounterChoice::swept() const {
  CounterSet set = error_sum ? kErrorCounters : CounterSet();
  for (const Counter counter : counters) {
    if (!is_detail(counter)) set.add(counter);
  }
  return set;
}

std::vector<Counter> CounterChoice::details() const {
  std::vector<Counter> chosen;
  std::ranges::copy_if(counters, std::back_inserter(chosen), is_detail);
  return chosen;
}

std::vector<SlowSeries> CounterChoice::slow_series() const {
  const std::vector<Counter> chosen = details();
  std::vector<SlowSeries> series(chosen.begin(), chosen.end());
  series.insert(series.end(), gauges.begin(), gauges.end());
  return series;
}

}  // namespace perfmgr::history
