#pragma once

#include <vector>

#include "fabric/slow_series.h"

namespace perfmgr::history {

// Counters, gauges and properties that are asked about, in the order given.
struct CounterChoice {
  std::vector<Counter> counters;
  bool error_sum = false;  // "errors": all the error counters as one
  std::vector<Gauge> gauges;
  std::vector<Property> properties;

  CounterSet swept() const;
  std::vector<Counter> details() const;
  // The details, then the gauges.
  std::vector<SlowSeries> slow_series() const;
};

constexpr bool is_detail(Counter counter) { return index(counter) >= kSweptCount; }

}  // namespace perfmgr::history
