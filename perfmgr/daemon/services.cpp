#include "perfmgr/daemon/services.h"

#include "base/error.h"
#include "base/log.h"

namespace perfmgr::daemon {

Services::Services(const Settings& settings, health::Monitor& monitor,
                   metrics::LiveStateSource live, const std::atomic<bool>& sweep_is_urgent,
                   const storage::DiskWatch& disk)
    : monitor_(monitor),
      database_(settings.recorder.database),
      live_(std::move(live)),
      sweep_is_urgent_(sweep_is_urgent),
      disk_hung_for_([&disk] { return disk.hung_for(); }),
      notifier_({database_, settings.recorder.run, [&monitor] { return monitor.unsaved(); }},
                settings.alerts),
      run_(settings.recorder.run) {
  start_disk_alarm(settings);
  start_sender(settings.remote_write);
  if (sender_) monitor_.set_remote_write_problem(sender_->problem(run_));
  start_server(settings.http);
}

void Services::wake() {
  // During a reload the next commit's call will do.
  if (const std::unique_lock lock(notifier_mutex_, std::try_to_lock); lock) notifier_.wake();
  const std::lock_guard lock(sender_mutex_);
  monitor_.set_remote_write_problem(sender_ ? sender_->problem(run_) : "");
  if (sender_) sender_->wake();
}

void Services::reconfigure(const Settings& settings) {
  const auto try_start = [](auto start, const auto& wanted, auto before) {
    for (const auto& attempt : {wanted, before}) {
      try {
        return start(attempt);
      } catch (const Error& error) {
        log::error("{}", error.what());
      }
    }
  };
  start_disk_alarm(settings);
  {
    const std::lock_guard lock(notifier_mutex_);
    notifier_.reconfigure(settings.alerts);
  }
  {
    const std::lock_guard lock(sender_mutex_);
    run_ = settings.recorder.run;
  }
  if (settings.remote_write != sender_settings_) {
    try_start([&](const auto& each) { start_sender(each); }, settings.remote_write,
              sender_settings_);
  }
  try_start([&](const auto& each) { start_server(each); }, settings.http, server_settings_);
}

void Services::start_disk_alarm(const Settings& settings) {
  disk_alarm_.emplace(settings.alerts,
                      settings.recorder.health.rules[index(Rule::RecordingFailing)],
                      settings.recorder.run, disk_hung_for_);
}

void Services::start_sender(const std::optional<remote_write::Settings>& settings) {
  const auto replace = [&](std::unique_ptr<remote_write::Sender> sender) {
    const std::lock_guard lock(sender_mutex_);
    return std::exchange(sender_, std::move(sender));
  };
  replace(nullptr);
  if (settings) {
    replace(std::make_unique<remote_write::Sender>(*settings, database_, live_, &sweep_is_urgent_));
  }
  sender_settings_ = settings;
}

metrics::LiveState Services::live_state() {
  metrics::LiveState state = live_();
  const std::lock_guard lock(sender_mutex_);
  if (sender_) state.remote_write = sender_->totals();
  return state;
}

void Services::start_server(const std::optional<http::Settings>& settings) {
  if (server_ && settings && settings->address == server_settings_->address) {
    server_->reconfigure(*settings);
  } else {
    server_.reset();
    if (settings) {
      server_ = std::make_unique<http::Server>(
          *settings, database_, [this] { return live_state(); }, "", &sweep_is_urgent_,
          disk_hung_for_);
    }
  }
  server_settings_ = settings;
}

void Services::finish(const std::stop_token& stop) {
  notifier_.finish(std::chrono::seconds(15), stop);
  if (sender_ && !sender_->catch_up(std::chrono::seconds(10), stop)) {
    log::warning("Remote write has not caught up; the next run sends the rest");
  }
}

}  // namespace perfmgr::daemon
