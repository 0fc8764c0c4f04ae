#pragma once

#include "perfmgr/sweep/counter_events.h"
#include "perfmgr/sweep/detail_differ.h"
#include "perfmgr/sweep/result.h"

namespace perfmgr::sweep {

// Turns readings into samples. Each delta is taken from the last reading that was committed, so a
// sweep that is lost on its way to the disk only makes the next sample longer.
class Differ {
 public:
  // Goes on from what is stored. The ledger must outlive this. `by_present_clock` is as in
  // ClockHistory.
  Differ(const Ledger& ledger, DetailDiffer::LastReading details, const Topology& topology,
         Shard shard, std::function<Time(Time)> by_present_clock = std::identity());

  // Adds the baselines, the samples, the details and the events about counters to the record.
  void difference(const Result& result, const RunInfo& run, SweepRecord& record);

  // The record made from this result is in the ledger.
  void committed(const Result& result);

 private:
  // When this run last read a port.
  struct Visit {
    uint64_t sweep = 0;  // 0 if it has not
    Instant instant;
    CounterSet present = kSweptCounters;  // what the next reading can be compared in
    uint8_t overruns = 0;                 // samples with more data than its link can carry
    Instant last_overrun;
  };
  class Step;

  Visit& visit_of(const Tally& tally) { return visits_[&tally - ledger_.tallies().data()]; }
  void forget_other_shards(const Topology& topology);

  const Ledger& ledger_;
  Shard shard_;
  std::function<Time(Time)> by_present_clock_;
  std::vector<Visit> visits_;  // beside the ledger's tallies
  std::shared_ptr<const Topology> last_topology_;
  DetailDiffer details_;
  CounterEvents events_;
};

}  // namespace perfmgr::sweep
