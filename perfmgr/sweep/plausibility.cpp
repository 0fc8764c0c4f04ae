#include "perfmgr/sweep/plausibility.h"

namespace perfmgr::sweep {

double capacity(double words_per_second, Instant::duration time) {
  // Firmware may answer from counters that it copied a moment ago.
  constexpr double kStaleSeconds = 0.05;
  return words_per_second * (std::chrono::duration<double>(time).count() + kStaleSeconds);
}

bool fits_link(uint64_t words, double words_per_second, Instant::duration time) {
  return words_per_second == 0 || double(words) <= capacity(words_per_second, time);
}

bool errors_leapt(const Reading& before, const Reading& after, const Movement& movement) {
  constexpr uint64_t kLeap = 2000;
  unsigned leaps = 0;
  for (const Counter counter : (movement.grew & kErrorCounters)) {
    leaps += after.values[counter] - before.values[counter] > kLeap;
  }
  return leaps >= 3;
}

}  // namespace perfmgr::sweep
