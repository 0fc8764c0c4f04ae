#include "perfmgr/sweep/detail_differ.h"

#include <algorithm>
#include <utility>

namespace perfmgr::sweep {
namespace {

// Bounds the memory that a dead disk can cost. Counters are cumulative, so a reading that is
// dropped only makes the next sample longer.
constexpr size_t kMostUnsaved = 20'000;

Milliseconds time_between(const SlowReading& last, const SlowReading& now) {
  using std::chrono::floor;
  if (last.instant == Instant() || now.instant == Instant()) return now.time - last.time;
  return floor<Milliseconds>(now.instant) - floor<Milliseconds>(last.instant);
}

// Zeros are the same in any layout.
bool comparable(const SlowReading& last, const SlowReading& now) {
  return last.layout == now.layout ||
         std::ranges::all_of(last.counters, [](const CounterValue& each) { return !each.value; });
}

// The count of bits shows what befell a whole group of the physical layer's counters. It grows too
// fast to fall unseen, and it wraps within two years.
enum class Bits { Grew, Wrapped, Cleared };

Bits bits_between(const SlowReading* last, const SlowReading& now) {
  constexpr uint64_t kDaysOfBits = uint64_t{1} << 56;
  if (!last || last->counters.empty() || now.counters[0].counter != Counter::RcvBits) {
    return Bits::Grew;
  }
  const uint64_t before = last->counters[0].value, after = now.counters[0].value;
  return after >= before                ? Bits::Grew
         : after - before < kDaysOfBits ? Bits::Wrapped
                                        : Bits::Cleared;
}

void add_growth(const SlowReading* last, const SlowReading& now, const RunInfo& run,
                std::vector<DetailSample>& details) {
  const bool from_zero = !last && now.from_zero;
  if (last && !comparable(*last, now)) last = nullptr;
  Milliseconds duration = last ? time_between(*last, now) : run.interval;
  if (duration.count() <= 0) duration = run.interval;  // the clock was set back between runs
  const Bits bits = bits_between(last, now);
  for (const CounterValue& each : now.counters) {
    // Fast links correct blocks all the time, and a healthy fabric's file should not grow.
    if (run.mode == Mode::Health && each.counter == Counter::FecCorrectedBlocks) continue;
    std::optional<uint64_t> before;
    if (from_zero) before = 0;
    if (last) {
      const auto same = std::ranges::find(last->counters, each.counter, &CounterValue::counter);
      if (same != last->counters.end()) before = same->value;
    }
    // A first reading tells no growth, but it can tell that the counter is stuck.
    if (!before && !each.at_ceiling) continue;
    const bool wrapped = bits == Bits::Wrapped && each.counter == Counter::RcvBits;
    const bool cleared = bits == Bits::Cleared || (each.value < before.value_or(0) && !wrapped);
    details.push_back({.port = now.subject,
                       .time = now.time,
                       .duration = duration,
                       .counter = each.counter,
                       .cleared = cleared,
                       .saturated = each.at_ceiling,
                       .delta = cleared ? each.value : each.value - before.value_or(each.value)});
  }
}

}  // namespace

std::optional<SlowReading> DetailDiffer::last_committed(const SlowReading& reading) const {
  const auto read_since = forgotten_.find(reading.subject);
  if (read_since != forgotten_.end() && !read_since->second.contains(reading.source)) return {};
  return committed_(reading.subject, reading.source);
}

void DetailDiffer::difference(std::span<const SlowReading> readings, const RunInfo& run,
                              SweepRecord& record) {
  if (unsaved_.size() > kMostUnsaved)
    unsaved_.erase(unsaved_.begin(), unsaved_.end() - kMostUnsaved);
  unsaved_.insert(unsaved_.end(), readings.begin(), readings.end());
  std::map<std::pair<PortKey, uint16_t>, const SlowReading*> earlier;
  for (const SlowReading& reading : unsaved_) {
    if (reading.counters.empty()) continue;
    const SlowReading* last = std::exchange(earlier[{reading.subject, reading.source}], &reading);
    const auto stored = last ? std::nullopt : last_committed(reading);
    add_growth(stored ? &*stored : last, reading, run, record.details);
  }
  record.slow_readings = unsaved_;
}

void DetailDiffer::committed() {
  for (const SlowReading& reading : std::exchange(unsaved_, {})) {
    const auto read_since = forgotten_.find(reading.subject);
    if (read_since != forgotten_.end()) read_since->second.insert(reading.source);
  }
}

}  // namespace perfmgr::sweep
