#include "fabric/slow_series.h"

#include <algorithm>
#include <tuple>

#include "fabric/gauges.h"

namespace perfmgr {

std::string_view SlowSeries::name() const {
  return is_gauge() ? info(gauge()).name : info(counter()).name;
}

bool SlowSeries::counts_errors() const {
  // Every healthy link has raw errors, and they mean something only beside its bits.
  if (*this == Counter::RawBitErrors) return false;
  return number_ < kCounterCount && info(counter()).kind == CounterKind::Error;
}

std::vector<SlowSeries> all_slow_series() {
  std::vector<SlowSeries> all;
  for (size_t i = kSweptCount; i < kCounterCount; ++i) all.emplace_back(Counter(i));
  for (const GaugeInfo& row : all_gauges()) all.emplace_back(row.gauge);
  return all;
}

SlowSummary SlowSummary::of(const SlowSample& sample) {
  if (sample.series.is_gauge()) {
    const int32_t level = sample.level();
    return {.sum = level,
            .known = true,
            .readings = 1,
            .least = level,
            .greatest = level,
            .last = level,
            .last_time = sample.time};
  }
  return {.sum = sample.value,
          .known = !sample.stuck(),
          .cleared = sample.cleared,
          .saturated = sample.saturated,
          .covered = sample.stuck() ? Milliseconds() : sample.duration};
}

void SlowSummary::add(const SlowSummary& other) {
  sum += other.sum;
  known |= other.known;
  cleared |= other.cleared;
  saturated |= other.saturated;
  covered += other.covered;
  if (other.readings == 0) return;
  const bool first = readings == 0;
  readings += other.readings;
  least = first ? other.least : std::min(least, other.least);
  greatest = first ? other.greatest : std::max(greatest, other.greatest);
  if (first || std::tie(other.last_time, other.last) > std::tie(last_time, last)) {
    last = other.last;
    last_time = other.last_time;
  }
}

}  // namespace perfmgr
