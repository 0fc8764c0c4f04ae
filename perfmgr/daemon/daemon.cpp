#include "perfmgr/daemon/daemon.h"

#include <malloc.h>

#include <future>

#include "base/error.h"
#include "base/log.h"
#include "base/units.h"
#include "perfmgr/daemon/services.h"
#include "perfmgr/daemon/signals.h"
#include "perfmgr/daemon/sweep_loop.h"
#include "perfmgr/daemon/systemd.h"
#include "storage/series/register_size.h"

namespace perfmgr::daemon {
namespace {

void set_log_level(const Settings& settings) {
  log::set_level(settings.verbose ? log::Level::Debug : log::Level::Info);
}

void log_start(const Settings& settings, const Connection& connection,
               const sweep::Sweeper& sweeper) {
  const recorder::Settings& recording = settings.recorder;
  const size_t ports = sweeper.planned_ports();
  log::info("Recording {} ports of {} in {}, every {}, in {} mode", ports, connection.description(),
            recording.database, format_duration(recording.run.interval),
            to_string(recording.run.mode));
  if (ports == 0) {
    log::warning("No port can be read: see that a subnet manager runs and not all is excluded");
  }
  if (settings.sweep.registers != sweep::RegisterGroups::none()) {
    const auto more =
        storage::estimate_register_size(ports, recording.run.interval, recording.retention);
    log::info("On NVIDIA hardware, cables and error rates take up to {} a day, and {} in the end",
              format_quantity(double(more.per_day), "B"),
              format_quantity(double(more.steady), "B"));
  }
  if (recording.run.mode == Mode::Health) return;
  const auto daily = storage::estimate_bytes_per_day(ports, recording.run);
  const auto steady = storage::estimate_steady_bytes(ports, recording.run, recording.retention);
  log::info("Expect about {} a day on a busy fabric, and {} once retention is at work",
            format_quantity(double(daily), "B"), format_quantity(double(steady), "B"));
}

// Puts back what a running daemon cannot change. Returns whether there was any.
bool keep_fixed_settings(const Settings& running, Settings& wanted) {
  bool differed = false;
  const auto keep = [&](const auto& fixed, auto& value) {
    differed |= value != fixed;
    value = fixed;
  };
  keep(running.access, wanted.access);
  keep(running.sweeps, wanted.sweeps);
  keep(running.recorder.database, wanted.recorder.database);
  keep(running.recorder.run.mode, wanted.recorder.run.mode);
  keep(running.recorder.run.shard, wanted.recorder.run.shard);
  keep(running.recorder.run.simulated, wanted.recorder.run.simulated);
  keep(running.recorder.run.one_shot, wanted.recorder.run.one_shot);
  keep(running.sweep.mode, wanted.sweep.mode);
  keep(running.sweep.m_key, wanted.sweep.m_key);
  return differed;
}

class Daemon {
 public:
  Daemon(const Arguments& arguments, Signals& signals)
      : arguments_(arguments),
        signals_(signals),
        settings_(load_settings(arguments)),
        // Before the database, so that a run that cannot start leaves no file behind.
        connection_(settings_.recorder.run.simulated ? connect_to_simulation(settings_)
                                                     : connect_to_fabric(settings_)),
        recorder_(settings_.recorder) {}

  int run() {
    set_log_level(settings_);
    const std::stop_token stop = signals_.stop().get_token();
    connection_->resume(recorder_.store());
    Writer writer(recorder_);
    std::optional<Services> services(
        std::in_place, settings_, recorder_.monitor(), [&] { return writer.live_state(); },
        sweep_is_urgent_, writer.disk());
    try {
      start(writer, stop);
    } catch (const Error&) {
      if (stop.stop_requested()) return 0;
      throw;
    }
    log_start(settings_, *connection_, *sweeper_);

    SweepLoop& loop = *loop_;
    auto stored = std::async(std::launch::async,
                             [&]() noexcept { return writer.run([&] { services->wake(); }); });
    const std::jthread sweeping([&] {
      loop.run(stop);
      writer.queue().finish();
    });
    notify_systemd("READY=1");
    while (stored.wait_for(Milliseconds(50)) != std::future_status::ready) {
      supervise(loop, writer, *services);
    }

    notify_systemd("STOPPING=1");
    if (!stop.stop_requested()) services->finish(stop);
    services.reset();
    recorder_.close(connection_->clock().wall());
    return stored.get() ? 0 : 1;
  }

 private:
  // Scans, and makes the sweeper and its loop. A run from cron sweeps the ports that it knows
  // meanwhile, unless exclusions have to be worked out from the scan first.
  void start(Writer& writer, const std::stop_token& stop) {
    const auto known = recorder_.store().topology();
    const bool early = settings_.sweeps == 1 && !known->nodes().empty() &&
                       settings_.recorder.exclude.empty() && !settings_.recorder.run.simulated;
    auto scan = std::async(early ? std::launch::async : std::launch::deferred,
                           [&] { return connection_->source().scan(stop); });
    sweeper_ =
        early ? writer.start(*known, settings_.sweep) : writer.start(scan.get(), settings_.sweep);
    loop_.emplace(settings_, *connection_, *sweeper_, writer, sweep_is_urgent_);
    if (early) loop_->sweep_during(scan);
  }

  void supervise(SweepLoop& loop, Writer& writer, Services& services) {
    if (signals_.take_sweep_request()) loop.request_sweep();
    // A reload would wait for a disk that hangs, and so would the watchdog.
    if (writer.disk().hung_for().count() == 0 && signals_.take_reload()) {
      notify_systemd("RELOADING=1");
      reload(loop, writer, services);
      loop.request_scan();
      notify_systemd("READY=1");
    }
    // The watchdog is for the sweep alone: a restart would not mend a disk.
    const Instant now = std::chrono::steady_clock::now();
    if (now >= next_watchdog_ && loop.take_sign_of_life()) {
      next_watchdog_ = now + std::chrono::seconds(1);
      notify_systemd("WATCHDOG=1");
    }
  }

  void reload(SweepLoop& loop, Writer& writer, Services& services) {
    try {
      Settings wanted = load_settings(arguments_);
      if (keep_fixed_settings(settings_, wanted)) {
        log::warning(
            "db, mode, shard, sweeps, simulate, the local ports and the keys change only "
            "with a restart");
      }
      settings_ = std::move(wanted);
    } catch (const Error& error) {
      return log::error("Keeping the old settings: {}", error.what());
    }
    set_log_level(settings_);
    loop.reconfigure(settings_);
    writer.reconfigure(settings_.recorder);
    services.reconfigure(settings_);
    log::info("Reloaded the settings");
  }

  const Arguments& arguments_;
  Signals& signals_;
  Settings settings_;
  std::unique_ptr<Connection> connection_;
  recorder::Recorder recorder_;
  std::unique_ptr<sweep::Sweeper> sweeper_;
  std::optional<SweepLoop> loop_;
  std::atomic<bool> sweep_is_urgent_ = false;
  Instant next_watchdog_ = Instant::min();
};

}  // namespace

int run(const Arguments& arguments) {
  // Otherwise each thread's heap stays as large as the largest scrape or query that it ever served.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  Signals signals;
  return Daemon(arguments, signals).run();
}

}  // namespace perfmgr::daemon
