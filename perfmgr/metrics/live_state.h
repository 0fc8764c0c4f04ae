#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "fabric/sweep_record.h"
#include "perfmgr/metrics/detail_totals.h"

namespace perfmgr::metrics {

// The half of a port's tally that is exported.
struct PortTotals {
  PortKey port;
  Time time;
  CounterSet known;  // read at `time`, and not stuck
  CounterSet stuck;
  Counts totals;
};

std::vector<PortTotals> port_totals(const Ledger& ledger);

// Since the daemon started.
struct DaemonTotals {
  Time started;
  uint64_t sweeps = 0;
  uint64_t late_sweeps = 0;
  uint64_t dropped_sweeps = 0;
  uint64_t mads = 0;
  uint64_t timeouts = 0;
  uint64_t bad_replies = 0;
  uint64_t failed_commits = 0;

  void add(const SweepStats& sweep);
};

struct RemoteWriteTotals {
  Time sent_until;
  uint64_t samples_sent = 0;
  uint64_t samples_refused = 0;
  uint64_t retries = 0;
};

// A daemon as of its last commit.
struct LiveState {
  RunInfo run;
  std::shared_ptr<const Topology> topology;  // never null
  std::shared_ptr<const Names> names;        // never null
  std::vector<PortTotals> ports;
  // Whether a port is this daemon's to export, and not another shard's. Unset means that all are.
  // It is called later and on other threads, so it must own what it reads.
  std::function<bool(const Topology&, PortKey)> is_ours;
  std::optional<SweepStats> last_sweep;
  std::vector<Guid> silent;
  DaemonTotals totals;
  uint64_t database_bytes = 0;
  uint64_t free_bytes = 0;
  std::optional<RemoteWriteTotals> remote_write;
  DetailTotals details;

  bool exports(PortKey port) const { return !is_ours || is_ours(*topology, port); }
};

// Called from any thread. It may wait for a commit to end, but the sweep must not wait for it.
using LiveStateSource = std::function<LiveState()>;

}  // namespace perfmgr::metrics
