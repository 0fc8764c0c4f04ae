#include "perfmgr/sweep/detail_differ.h"

#include <algorithm>

namespace perfmgr::sweep {

DetailDiffer::DetailDiffer(std::vector<DetailReading> stored) {
  for (DetailReading& reading : stored) {
    last_[{reading.port, reading.attribute}] = {
        reading.time, {}, reading.rs_fec, std::move(reading.values)};
  }
}

DetailDiffer::Last DetailDiffer::as_last(const DetailRead& read) {
  Last last{read.time, read.instant, read.details.rs_fec};
  for (const mad::DetailValue& detail : read.details.values) last.values.push_back(detail.value);
  return last;
}

void DetailDiffer::take(const DetailRead& read, const RunInfo& run) {
  const Key key{read.port, read.attribute};
  unsaved_[key] = read;
  const auto [entry, first] = last_.try_emplace(key);
  Last& last = entry->second;
  // Zeros are the same in either layout of the FEC counters.
  const bool same_layout = last.rs_fec == read.details.rs_fec ||
                           std::ranges::count(last.values, 0) == std::ssize(last.values);
  if (same_layout && last.values.size() == read.details.values.size()) return;
  last = as_last(read);
  if (first && read.all_new) {
    last.instant = read.instant - run.interval;
    std::ranges::fill(last.values, 0);
  }
}

void DetailDiffer::add_growth(const Last& last, const DetailRead& read, const RunInfo& run,
                              SweepRecord& record) {
  Milliseconds duration = last.instant
                              ? std::chrono::ceil<Milliseconds>(read.instant - *last.instant)
                              : read.time - last.time;
  if (duration.count() <= 0) duration = run.interval;  // the clock was set back between runs
  for (size_t i = 0; i < last.values.size(); ++i) {
    const mad::DetailValue& now = read.details.values[i];
    const uint64_t before = last.values[i];
    // Fast links correct blocks all the time, and a healthy fabric's file should not grow.
    const bool routine = run.mode == Mode::Health && now.counter == Counter::FecCorrectedBlocks;
    if (now.value == before || routine) continue;
    record.details.push_back({.port = read.port,
                              .time = read.time,
                              .duration = duration,
                              .counter = now.counter,
                              .cleared = now.value < before,
                              .saturated = now.at_ceiling,
                              .delta = now.value < before ? now.value : now.value - before});
  }
}

void DetailDiffer::difference(const Result& result, const RunInfo& run, SweepRecord& record) {
  for (const DetailRead& read : result.details) take(read, run);
  for (const auto& [key, read] : unsaved_) {
    add_growth(last_.at(key), read, run, record);
    record.detail_readings.push_back(
        {read.port, read.time, read.attribute, read.details.rs_fec, as_last(read).values});
  }
}

void DetailDiffer::committed() {
  for (const auto& [key, read] : unsaved_) last_[key] = as_last(read);
  unsaved_.clear();
}

void DetailDiffer::forget(PortKey port) {
  auto entry = last_.lower_bound({port, PmaAttribute::None});
  while (entry != last_.end() && entry->first.first == port) entry = last_.erase(entry);
}

}  // namespace perfmgr::sweep
