#include "fabric/ledger.h"

#include "fabric/ceiling.h"

namespace perfmgr {

CounterSet Tally::stuck() const { return at_ceiling(values, present, wide); }

const Tally* Ledger::find(PortKey port, const Tally* before) const {
  if (before && before != &tallies_.back() && before[1].port == port) return before + 1;
  const auto found = positions_.find(port);
  return found == positions_.end() ? nullptr : &tallies_[found->second];
}

Tally& Ledger::tally_of(PortKey port) {
  if (const Tally* found = find(port, tallies_.empty() ? nullptr : &tallies_[last_changed_])) {
    last_changed_ = found - tallies_.data();
  } else {
    last_changed_ = positions_[port] = tallies_.size();
    tallies_.push_back({.port = port});
  }
  return tallies_[last_changed_];
}

void Ledger::restore(const Tally& tally) { tally_of(tally.port) = tally; }

void Ledger::apply(const Baseline& baseline) {
  Tally& tally = tally_of(baseline.port);
  for (const Counter counter : baseline.counters) {
    tally.values[counter] = baseline.values[counter];
    if (!tally.present.has(counter)) tally.totals[counter] = baseline.values[counter];
  }
  tally.present |= baseline.counters;
  tally.wide = (tally.wide - baseline.counters) | (baseline.wide & baseline.counters);
  tally.time = baseline.time;
  if (!(baseline.counters - kErrorCounters).empty()) tally.traffic_time = baseline.time;
}

void Ledger::apply(const Sample& sample) {
  Tally& tally = tally_of(sample.port);
  for (const Counter counter : sample.cleared) tally.values[counter] = 0;
  for (size_t i = 0; i < kSweptCount; ++i) {
    tally.values.values[i] += sample.deltas.values[i];
    tally.totals.values[i] += sample.deltas.values[i];
  }
  tally.time = sample.time;
  if (!((sample.known | sample.saturated) - kErrorCounters).empty()) {
    tally.traffic_time = sample.time;
  }
}

}  // namespace perfmgr
