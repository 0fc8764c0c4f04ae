#pragma once

#include <memory>
#include <mutex>

#include "perfmgr/alerts/disk_alarm.h"
#include "perfmgr/alerts/notifier.h"
#include "perfmgr/daemon/settings.h"
#include "perfmgr/health/store/monitor.h"
#include "perfmgr/http/server.h"
#include "perfmgr/remote_write/sender.h"
#include "storage/disk_watch.h"

namespace perfmgr::daemon {

// What takes the history elsewhere: alerts, remote write and HTTP. Each has threads of its own.
// wake() may be called from any thread, and the rest from one.
class Services {
 public:
  // Throws Error.
  Services(const Settings& settings, health::Monitor& monitor, metrics::LiveStateSource live,
           const std::atomic<bool>& sweep_is_urgent, const storage::DiskWatch& disk);

  // A commit has been tried. Never waits.
  void wake();

  // A service that cannot start with its new settings keeps its old ones.
  void reconfigure(const Settings& settings);

  // Gives alerts and samples that are waiting a bounded chance to be sent.
  void finish(const std::stop_token& stop);

 private:
  metrics::LiveState live_state();
  void start_disk_alarm(const Settings& settings);
  void start_sender(const std::optional<remote_write::Settings>& settings);
  void start_server(const std::optional<http::Settings>& settings);

  health::Monitor& monitor_;
  std::string database_;
  metrics::LiveStateSource live_;
  const std::atomic<bool>& sweep_is_urgent_;
  std::function<Milliseconds()> disk_hung_for_;
  std::optional<alerts::DiskAlarm> disk_alarm_;
  std::optional<remote_write::Settings> sender_settings_;
  std::optional<http::Settings> server_settings_;

  std::mutex notifier_mutex_;  // held while a reload replaces its threads
  alerts::Notifier notifier_;
  std::mutex sender_mutex_;  // guards the next two, and is never held for long
  RunInfo run_;
  std::unique_ptr<remote_write::Sender> sender_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace perfmgr::daemon
