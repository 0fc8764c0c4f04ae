#pragma once

#include <memory>
#include <mutex>

#include "perfmgr/alerts/notifier.h"
#include "perfmgr/daemon/settings.h"
#include "perfmgr/health/monitor.h"
#include "perfmgr/http/server.h"
#include "perfmgr/remote_write/sender.h"

namespace perfmgr::daemon {

// What takes the history elsewhere: alerts, remote write and HTTP. Each has threads of its own.
// wake() may be called from any thread, and the rest from one.
class Outlets {
 public:
  // Throws Error.
  Outlets(const Settings& settings, const health::Monitor& monitor, metrics::LiveStateSource live);

  // A commit has been tried. Never waits.
  void wake();

  // An outlet that cannot start with its new settings keeps its old ones.
  void reconfigure(const Settings& settings);

  // Gives alerts and samples that are waiting a bounded chance to be sent.
  void finish(const std::stop_token& stop);

 private:
  void start_sender(const std::optional<remote_write::Settings>& settings);
  void start_server(const std::optional<http::Settings>& settings);

  std::string database_;
  metrics::LiveStateSource live_;
  std::optional<remote_write::Settings> sender_settings_;
  std::optional<http::Settings> server_settings_;

  std::mutex mutex_;  // guards sender_ and notifier_ while they change
  alerts::Notifier notifier_;
  std::unique_ptr<remote_write::Sender> sender_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace perfmgr::daemon
