#include "storage/retention.h"

#include <algorithm>
#include <cmath>

#include "storage/granularity.h"

namespace perfmgr::storage {
namespace {

constexpr Milliseconds kDay = std::chrono::days(1);

// For each port, with the slack in its pages, as tools/bench finds them.
constexpr double kSampleBytes = 4;           // at one second
constexpr double kSampleBytesPerDecade = 1;  // of the interval, since longer samples count more
constexpr double kRollupBytes = 34;
constexpr double kDetailBytesPerDay = 8000;  // corrected FEC blocks, read every five minutes
// In health mode a port takes space only while its errors grow.
constexpr double kFaultyShare = 0.004;
constexpr double kLoneSampleBytes = 3;
constexpr double kLoneRollupBytes = 60;

double bytes_per_day(size_t ports, const RunInfo& run, Level level) {
  const bool health = run.mode == Mode::Health;
  const auto per_day = [](Milliseconds step) { return seconds_in(kDay) / seconds_in(step); };
  double bytes = 0;
  if (level == Level::Samples) {
    const double decades = std::max(0.0, std::log10(seconds_in(run.interval)));
    const double sample = kSampleBytes + kSampleBytesPerDecade * decades;
    bytes = health ? kLoneSampleBytes * per_day(run.interval)
                   : sample * per_day(run.interval) + kDetailBytesPerDay;
  }
  for (const Granularity& granularity : kGranularities) {
    if (granularity.level != level || granularity.width < finest_rollup(run.interval)) continue;
    bytes += (health ? kLoneRollupBytes : kRollupBytes) *
             per_day(std::max(granularity.width, run.interval));
  }
  return bytes * double(ports) * (health ? kFaultyShare : 1);
}

}  // namespace

uint64_t estimate_bytes_per_day(size_t ports, const RunInfo& run) {
  double bytes = 0;
  for (const Level level : kLevels) bytes += bytes_per_day(ports, run, level);
  return uint64_t(bytes);
}

uint64_t estimate_steady_bytes(size_t ports, const RunInfo& run, const Retention& retention) {
  double bytes = 0;
  for (const Level level : kLevels) {
    bytes += bytes_per_day(ports, run, level) * seconds_in(age_limit(retention, level)) /
             seconds_in(kDay);
  }
  return uint64_t(bytes);
}

}  // namespace perfmgr::storage
