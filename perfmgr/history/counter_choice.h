#pragma once

#include <vector>

#include "fabric/counters.h"

namespace perfmgr::history {

// Counters that are asked about, in the order given.
struct CounterChoice {
  std::vector<Counter> counters;
  bool error_sum = false;  // "errors": all the error counters as one

  CounterSet swept() const;
  std::vector<Counter> details() const;
};

constexpr bool is_detail(Counter counter) { return index(counter) >= kSweptCount; }

}  // namespace perfmgr::history
