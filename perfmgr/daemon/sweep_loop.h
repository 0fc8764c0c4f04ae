#pragma once

#include <atomic>
#include <future>

#include "perfmgr/daemon/connection.h"
#include "perfmgr/daemon/rescanner.h"
#include "perfmgr/daemon/writer.h"
#include "perfmgr/sweep/driver.h"

namespace perfmgr::daemon {

// The sweep's thread. It waits for nothing but the fabric and the clock.
class SweepLoop {
 public:
  // It sets `urgent` during a sweep that would be late if other threads took the processors.
  SweepLoop(const Settings& settings, Connection& connection, sweep::Sweeper& sweeper,
            Writer& writer, std::atomic<bool>& urgent);

  // To be called before run(). Begins a run's only sweep, and works on it until the scan has ended.
  // Throws what the scan throws.
  void sweep_during(std::future<Topology>& scan);

  // Sweeps until stopped or the set number is done.
  void run(const std::stop_token& stop);

  // From any thread.
  void reconfigure(const Settings& settings) { new_settings_.put(settings); }
  void request_scan() { scan_requested_ = true; }
  void request_sweep() { sweep_requested_ = true; }
  // Whether the loop has gone round since the last call.
  bool take_sign_of_life() { return alive_.exchange(false); }

 private:
  void backfill(const std::stop_token& stop);
  void apply_requests();

  Connection& connection_;
  sweep::Sweeper& sweeper_;
  Writer& writer_;
  std::atomic<bool>& urgent_;
  sweep::Driver driver_;
  Rescanner rescanner_;
  uint64_t sweeps_;
  Milliseconds rescan_interval_;

  PendingValue<Settings> new_settings_;
  std::atomic<bool> scan_requested_ = false;
  std::atomic<bool> sweep_requested_ = false;
  std::atomic<bool> alive_ = false;
};

}  // namespace perfmgr::daemon
