#include "perfmgr/sweep/plausibility.h"

#include "fabric/counter_table.h"

namespace perfmgr::sweep {

bool fits_link(uint64_t words, double words_per_second, Instant::duration time) {
  // Firmware may answer from counters that it copied a moment ago.
  constexpr double kStaleSeconds = 0.05;
  const double seconds = std::chrono::duration<double>(time).count() + kStaleSeconds;
  return words_per_second == 0 || double(words) <= words_per_second * seconds;
}

CounterSet at_ceiling(const Reading& reading, CounterSet among) {
  CounterSet found;
  for (const Counter counter : among) {
    const CounterInfo& row = kCounterTable[index(counter)];
    if (reading.values[counter] == (reading.wide.has(counter) ? row.wide : row.narrow).ceiling()) {
      found.add(counter);
    }
  }
  return found;
}

Movement compare(const Reading& before, const Reading& after) {
  const CounterSet moved_source = (before.wide - after.wide) | (after.wide - before.wide);
  const CounterSet compared = (before.present & after.present) - moved_source;
  uint32_t grew = 0, fell = 0;
  for (size_t i = 0; i < kSweptCount; ++i) {
    grew |= uint32_t{after.values.values[i] > before.values.values[i]} << i;
    fell |= uint32_t{after.values.values[i] < before.values.values[i]} << i;
  }
  return {compared, CounterSet::from_bits(grew) & compared, CounterSet::from_bits(fell) & compared};
}

bool errors_leapt(const Reading& before, const Reading& after, const Movement& movement) {
  constexpr uint64_t kLeap = 2000;
  unsigned leaps = 0;
  for (const Counter counter : movement.grew& kErrorCounters) {
    leaps += after.values[counter] - before.values[counter] > kLeap;
  }
  return leaps >= 3;
}

bool outruns_link(const Reading& before, const Reading& after, const Movement& movement,
                  double words_per_second, Instant::duration slack) {
  if (before.instant == Instant::min()) return false;
  for (const Counter counter : movement.grew& kDataCounters) {
    if (!fits_link(after.values[counter] - before.values[counter], words_per_second,
                   after.instant - before.instant + slack)) {
      return true;
    }
  }
  return false;
}

}  // namespace perfmgr::sweep
