#pragma once

#include "perfmgr/sweep/result.h"

namespace perfmgr::sweep {

// Turns readings into samples. Each delta is taken from the last reading that was committed, so a
// sweep that is lost on its way to the disk only makes the next sample longer.
class Differ {
 public:
  // Adds the baselines, the samples, and the events about counters to the record.
  void difference(const Result& result, const Ledger& ledger, const RunInfo& run,
                  SweepRecord& record) const;

  // The record made from this result is in the ledger.
  void committed(const Result& result, const Ledger& ledger);

 private:
  // When this run last read a port.
  struct Visit {
    uint64_t sweep = 0;  // 0 if it has not
    Instant instant;
    CounterSet present = kSweptCounters;
  };

  void set_duration(const Result& result, const Reading& reading, const Tally& tally, Visit visit,
                    const RunInfo& run, Sample& sample) const;

  std::vector<Visit> visits_;  // beside the ledger's tallies
};

}  // namespace perfmgr::sweep
