#pragma once

#include <functional>
#include <mutex>

#include "perfmgr/daemon/pending_value.h"
#include "perfmgr/daemon/result_queue.h"
#include "perfmgr/metrics/live_state.h"
#include "perfmgr/recorder/recorder.h"
#include "storage/disk_watch.h"

namespace perfmgr::daemon {

// The thread that owns the database. All but run() may be called from any thread.
class Writer {
 public:
  explicit Writer(recorder::Recorder& recorder);

  // Once, before run().
  std::unique_ptr<sweep::Sweeper> start(const Topology& scan, const sweep::Settings& settings);

  // Records what is queued until the queue is finished. Returns whether the last sweep was stored.
  bool run(const std::function<void()>& after_commit);

  ResultQueue& queue() { return queue_; }
  void reconfigure(const recorder::Settings& settings) { new_settings_.put(settings); }
  std::optional<std::shared_ptr<const sweep::PortFilter>> take_scope() { return new_scope_.take(); }
  std::optional<std::vector<RouteEntry>> take_suspect_routes() { return suspect_routes_.take(); }

  // As of the last commit. Waits for one that is under way.
  metrics::LiveState live_state() const;
  const storage::DiskWatch& disk() const { return disk_; }

 private:
  bool maintain();
  bool record(const sweep::Result& result);
  void publish();
  void log_sweep(const sweep::Result& result);

  recorder::Recorder& recorder_;
  storage::DiskWatch disk_;
  ResultQueue queue_;
  PendingValue<recorder::Settings> new_settings_;
  PendingValue<std::shared_ptr<const sweep::PortFilter>> new_scope_;
  PendingValue<std::vector<RouteEntry>> suspect_routes_;
  Instant next_late_warning_ = Instant::min();

  mutable std::mutex mutex_;  // guards the recorder's ledger, and live_
  metrics::LiveState live_;   // without its ports
};

}  // namespace perfmgr::daemon
