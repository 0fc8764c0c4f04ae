#pragma once

#include <memory>

#include "fabric/sweep_record.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::storage {
class Store;
}

namespace perfmgr::health {

class Judge;

// Judges each sweep and keeps the verdicts in the store. For the thread that owns the store.
class Monitor {
 public:
  Monitor(storage::Store& store, const RunInfo& run, Settings settings);
  ~Monitor();

  // Call it inside the record's transaction:
  //
  //   store.commit(record, [&](storage::Database&) { monitor.judge(record); });
  //
  // If the commit fails, the next call notices and starts again from what the file holds.
  void judge(const SweepRecord& record);

  void reconfigure(const RunInfo& run, Settings settings);

 private:
  storage::Store& store_;
  RunInfo run_;
  Settings settings_;
  std::unique_ptr<Judge> judge_;
  std::optional<int64_t> stamp_;  // of the stored state that judge_ agrees with
  bool first_sweep_ = true;
};

}  // namespace perfmgr::health
