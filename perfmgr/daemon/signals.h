#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace perfmgr::daemon {

// Takes the daemon's signals on a thread of its own, so that none interrupts a library call. Make
// it before any other thread.
//
// If the process is still there five seconds after SIGTERM, as it is when the disk hangs, this
// ends it. That loses no count.
class Signals {
 public:
  Signals();
  ~Signals();

  std::stop_source stop() const { return stop_; }
  bool take_reload() { return reload_.exchange(false); }        // SIGHUP
  bool take_sweep_request() { return sweep_.exchange(false); }  // SIGUSR1

 private:
  void listen();

  std::stop_source stop_;
  std::atomic<bool> reload_ = false;
  std::atomic<bool> sweep_ = false;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace perfmgr::daemon
