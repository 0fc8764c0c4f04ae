#include "perfmgr/sweep/detail_differ.h"

#include <algorithm>

namespace perfmgr::sweep {

DetailDiffer::DetailDiffer(std::vector<SlowReading> stored) {
  for (const SlowReading& reading : stored) {
    (last_[{reading.subject, reading.source}] = as_last(reading)).instant.reset();
  }
}

DetailDiffer::Last DetailDiffer::as_last(const SlowReading& read) {
  Last last{read.time, read.instant, read.layout};
  for (const CounterValue& detail : read.counters) last.values.push_back(detail.value);
  return last;
}

void DetailDiffer::take(const SlowReading& read, const RunInfo& run) {
  const Key key{read.subject, read.source};
  unsaved_[key] = read;
  const auto [entry, first] = last_.try_emplace(key);
  Last& last = entry->second;
  // Zeros are the same in either layout of the FEC counters.
  const bool same_layout =
      last.layout == read.layout || std::ranges::count(last.values, 0) == std::ssize(last.values);
  if (same_layout && last.values.size() == read.counters.size()) return;
  last = as_last(read);
  if (first && read.from_zero) {
    last.instant = read.instant - run.interval;
    std::ranges::fill(last.values, 0);
  }
}

void DetailDiffer::add_growth(const Last& last, const SlowReading& read, const RunInfo& run,
                              SweepRecord& record) {
  Milliseconds duration = last.instant
                              ? std::chrono::ceil<Milliseconds>(read.instant - *last.instant)
                              : read.time - last.time;
  if (duration.count() <= 0) duration = run.interval;  // the clock was set back between runs
  for (size_t i = 0; i < last.values.size(); ++i) {
    const CounterValue& now = read.counters[i];
    const uint64_t before = last.values[i];
    // Fast links correct blocks all the time, and a healthy fabric's file should not grow.
    const bool routine = run.mode == Mode::Health && now.counter == Counter::FecCorrectedBlocks;
    if (now.value == before || routine) continue;
    record.details.push_back({.port = read.subject,
                              .time = read.time,
                              .duration = duration,
                              .counter = now.counter,
                              .cleared = now.value < before,
                              .saturated = now.at_ceiling,
                              .delta = now.value < before ? now.value : now.value - before});
  }
}

void DetailDiffer::difference(const Result& result, const RunInfo& run, SweepRecord& record) {
  for (const SlowReading& read : result.details) take(read, run);
  for (const auto& [key, read] : unsaved_) {
    add_growth(last_.at(key), read, run, record);
    record.slow_readings.push_back(read);
  }
}

void DetailDiffer::committed() {
  for (const auto& [key, read] : unsaved_) last_[key] = as_last(read);
  unsaved_.clear();
}

void DetailDiffer::forget(PortKey port) {
  auto entry = last_.lower_bound({port, 0});
  while (entry != last_.end() && entry->first.first == port) entry = last_.erase(entry);
}

}  // namespace perfmgr::sweep
