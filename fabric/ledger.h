#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "fabric/sample.h"

namespace perfmgr {

// Where a port's counters stood at its last committed reading.
struct Tally {
  PortKey port;
  Time time;
  Time traffic_time;  // older than `time` while health mode reads errors alone
  CounterSet present;
  CounterSet wide;
  Counts values;  // as the hardware shows them; the next delta is taken from these
  Counts totals;  // the first reading plus every delta since, so a clear does not lower them

  CounterSet stuck() const;
  bool operator==(const Tally&) const = default;
};

// The first value ever read of some counters, or the first from another attribute.
struct Baseline {
  PortKey port;
  Time time;
  CounterSet counters;
  CounterSet wide;
  Counts values;

  bool operator==(const Baseline&) const = default;
};

// Every port's tally. Replaying the same baselines and samples gives the same ledger, which is how
// it is recovered after a restart.
class Ledger {
 public:
  // In the order first seen.
  std::span<const Tally> tallies() const { return tallies_; }
  // Sweeps keep their order, so given the tally that came `before`, this seldom needs to search.
  const Tally* find(PortKey port, const Tally* before = nullptr) const;

  void restore(const Tally& tally);
  void apply(const Baseline& baseline);
  void apply(const Sample& sample);

 private:
  Tally& tally_of(PortKey port);

  std::vector<Tally> tallies_;
  std::unordered_map<PortKey, uint32_t> positions_;
  uint32_t last_changed_ = 0;
};

}  // namespace perfmgr
