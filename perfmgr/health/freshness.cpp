#include "perfmgr/health/freshness.h"

#include <algorithm>

namespace perfmgr::health {

using namespace std::chrono_literals;

// It falls slowly, so that an extra run by hand does not make the next regular one look overdue.
Milliseconds next_cadence(Milliseconds cadence, Milliseconds gap) {
  return std::min<Milliseconds>(std::max(gap, cadence * 4 / 5), 24h);
}

// One run may fail without an alarm.
Milliseconds cron_lifetime(Milliseconds cadence) {
  return std::max<Milliseconds>(cadence * 5 / 2, 15min);
}

Milliseconds allowed_age(const storage::Status& status, Milliseconds cadence) {
  if (status.run.one_shot) return cron_lifetime(cadence);
  const Milliseconds took = status.last_sweep ? status.last_sweep->took : 0ms;
  const Milliseconds three_sweeps = 3 * std::max(status.run.interval, took);
  return std::max<Milliseconds>(three_sweeps, status.recording ? 30s : 5s);
}

}  // namespace perfmgr::health
