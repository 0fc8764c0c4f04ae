#pragma once

#include <atomic>

#include "perfmgr/daemon/connection.h"
#include "perfmgr/daemon/rescanner.h"
#include "perfmgr/daemon/writer.h"
#include "perfmgr/sweep/driver.h"

namespace perfmgr::daemon {

// The sweep's thread. It waits for nothing but the fabric and the clock.
class SweepLoop {
 public:
  SweepLoop(const Settings& settings, Connection& connection, sweep::Sweeper& sweeper,
            Writer& writer);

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
  void take_mail();

  Connection& connection_;
  sweep::Sweeper& sweeper_;
  Writer& writer_;
  sweep::Driver driver_;
  Rescanner rescanner_;
  uint64_t sweeps_;
  Milliseconds rescan_interval_;

  Mailbox<Settings> new_settings_;
  std::atomic<bool> scan_requested_ = false;
  std::atomic<bool> sweep_requested_ = false;
  std::atomic<bool> alive_ = false;
};

}  // namespace perfmgr::daemon
