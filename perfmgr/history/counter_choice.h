#pragma once

#include "fabric/counters.h"
#include "perfmgr/history/context.h"

namespace perfmgr::history {

// What --counters asks for, in its order.
struct CounterChoice {
  std::vector<Counter> counters;
  bool error_sum = false;  // "errors": all the error counters as one

  CounterSet swept() const;
  std::vector<Counter> details() const;
};

Option counters_option(std::string shown_default);

// Names and IBA names between commas, and the groups "traffic", "errors", "all" and "details".
CounterChoice parse_counter_choice(std::span<const std::string> lists);

constexpr bool is_detail(Counter counter) { return index(counter) >= kSweptCount; }

// For a counter's total.
reports::Column counter_column(Counter counter);

// Says so if the recording has no traffic for the counters that are asked about.
void note_health_mode(Context& context, CounterSet counters);

}  // namespace perfmgr::history
