#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fabric/clock_history.h"
#include "fabric/sweep_record.h"
#include "storage/database.h"
#include "storage/retention.h"
#include "storage/status.h"

namespace perfmgr::storage {

// The one writer of a history. One thread at a time.
class Store {
 public:
  // Creates or opens the file, takes the daemon's lock and recovers the ledger. Throws Error for a
  // second daemon, a newer format, a foreign file, another shard's file, simulated data beside
  // real, or missing permissions.
  Store(const std::string& path, const RunInfo& run, const Retention& retention);
  ~Store();

  // As of the last commit. In a new file the topology and names are empty, never null.
  const Ledger& ledger() const;
  std::shared_ptr<const Topology> topology() const;
  std::shared_ptr<const Names> names() const;
  std::optional<Time> last_sweep() const;

  // The time, layout and counters of the last committed reading that had counters. It has its
  // instant only if this run read it.
  std::optional<SlowReading> last_reading(PortKey subject, uint16_t source) const;

  // Call it before a sweep's commit. Returns the step that the clock has made since the sweep
  // before.
  Milliseconds follow_clock(Boot boot, const SweepStats& sweep);
  const ClockHistory& clock_history() const;
  // The size of the write-ahead log if a reader keeps it from starting over; otherwise 0.
  uint64_t overgrown_log_bytes() const;

  // One transaction, inside which `also` runs. On success the ledger has taken the baselines and
  // all the samples, also those that health mode does not store. On failure it throws Error, and
  // nothing has changed in the file or in memory; a later commit may succeed.
  void commit(const SweepRecord& record, const std::function<void(Database&)>& also = {});

  // Does a bounded slice of sealing and purging. One call after each commit keeps up; call it after
  // a failed one too, since it may make room. Returns whether more is waiting. Throws as commit.
  bool maintain();

  void reconfigure(const RunInfo& run, const Retention& retention);

  // Spends up to about a second on making the file small and the next start quick. Nothing is lost
  // without it, or if it throws.
  void close();

  Database& database();
  DiskUse disk_use() const;

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace perfmgr::storage
