#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/remote_write/settings.h"

namespace perfmgr::remote_write {

// Sends a database's samples, in order, by the Prometheus remote-write protocol, on threads of its
// own. The health series go ahead of them. How far it has come is kept in the file DATABASE.sent;
// without that, it starts from the database's last sweep. Its functions may be called from any
// thread.
class Sender {
 public:
  // The database must exist, and this run must not have changed it yet. It pauses for most of the
  // time while `sweep_is_urgent`. Throws Error.
  Sender(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
         const std::atomic<bool>* sweep_is_urgent = nullptr);
  // Drops the requests under way, which the next sender repeats.
  ~Sender();

  // To be called after each commit. Never waits.
  void wake();

  // Waits until everything committed is sent, or until the receiver has taken nothing for
  // `patience`, or `stop` is requested. Returns whether everything was sent.
  bool catch_up(Milliseconds patience, const std::stop_token& stop = {});

  metrics::RemoteWriteTotals totals() const;

  // A clause for people if it is falling behind or keeps being refused; otherwise empty. Call it
  // after each commit, and once before the first.
  std::string problem(const RunInfo& run);

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace perfmgr::remote_write
