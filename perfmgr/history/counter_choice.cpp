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

}  // namespace perfmgr::history
