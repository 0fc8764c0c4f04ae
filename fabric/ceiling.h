#pragma once

#include "fabric/counter_table.h"

namespace perfmgr {

// Where a counter sticks. `wide` are those that come from PortCountersExtended.
constexpr uint64_t ceiling_of(Counter counter, CounterSet wide) {
  const CounterInfo& row = kCounterTable[index(counter)];
  return (wide.has(counter) ? row.wide : row.narrow).ceiling();
}

constexpr CounterSet at_ceiling(const Counts& values, CounterSet among, CounterSet wide) {
  CounterSet found;
  for (const Counter counter : among) {
    // Every ceiling ends in four ones, which rules out most values at once.
    if ((values[counter] & 15) == 15 && values[counter] == ceiling_of(counter, wide)) {
      found.add(counter);
    }
  }
  return found;
}

}  // namespace perfmgr
