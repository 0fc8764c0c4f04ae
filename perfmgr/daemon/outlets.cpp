#include "perfmgr/daemon/outlets.h"

#include "base/error.h"
#include "base/log.h"

namespace perfmgr::daemon {

Outlets::Outlets(const Settings& settings, const health::Monitor& monitor,
                 metrics::LiveStateSource live)
    : database_(settings.recorder.database),
      live_(std::move(live)),
      notifier_({database_, settings.recorder.run, [&monitor] { return monitor.unsaved(); }},
                settings.alerts) {
  start_sender(settings.remote_write);
  start_server(settings.http);
}

void Outlets::wake() {
  // During a reload the next commit's call will do.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  notifier_.wake();
  if (sender_) sender_->wake();
}

void Outlets::reconfigure(const Settings& settings) {
  // The server reads the sender's totals, and its token file may have changed.
  server_.reset();
  const auto try_start = [](auto start, const auto& wanted, auto before) {
    for (const auto& attempt : {wanted, before}) {
      try {
        return start(attempt);
      } catch (const Error& error) {
        log::error("{}", error.what());
      }
    }
  };
  {
    const std::lock_guard lock(mutex_);
    notifier_.reconfigure(settings.alerts);
    if (settings.remote_write != sender_settings_) {
      try_start([&](const auto& each) { start_sender(each); }, settings.remote_write,
                sender_settings_);
    }
  }
  try_start([&](const auto& each) { start_server(each); }, settings.http, server_settings_);
}

void Outlets::start_sender(const std::optional<remote_write::Settings>& settings) {
  sender_.reset();
  if (settings) sender_ = std::make_unique<remote_write::Sender>(*settings, database_, live_);
  sender_settings_ = settings;
}

void Outlets::start_server(const std::optional<http::Settings>& settings) {
  const auto live = [this] {
    metrics::LiveState state = live_();
    if (sender_) state.remote_write = sender_->totals();
    return state;
  };
  if (settings) server_ = std::make_unique<http::Server>(*settings, database_, live);
  server_settings_ = settings;
}

void Outlets::finish(const std::stop_token& stop) {
  notifier_.finish(std::chrono::seconds(15), stop);
  if (sender_ && !sender_->catch_up(std::chrono::seconds(10), stop)) {
    log::warning("Remote write has not caught up; the next run sends the rest");
  }
}

}  // namespace perfmgr::daemon
