#include "perfmgr/daemon/writer.h"

#include "base/log.h"
#include "base/units.h"

namespace perfmgr::daemon {

Writer::Writer(recorder::Recorder& recorder)
    : recorder_(recorder), disk_(recorder.settings().database) {
  live_.totals.started = wall_time();
  publish();
}

std::unique_ptr<sweep::Sweeper> Writer::start(const Topology& scan,
                                              const sweep::Settings& settings) {
  const std::lock_guard lock(mutex_);
  auto sweeper = recorder_.start(scan, settings);
  publish();
  return sweeper;
}

bool Writer::run(const std::function<void()>& after_commit) {
  bool stored = true;
  while (auto result = queue_.pop()) {
    disk_.begin_writing();
    log_sweep(*result);
    stored = record(*result);
    result.reset();  // upkeep needs the memory
    after_commit();
    while (maintain() && queue_.idle()) {
    }
    disk_.end_writing();
  }
  return stored;
}

bool Writer::maintain() {
  disk_.begin_writing();
  return recorder_.maintain();
}

bool Writer::record(const sweep::Result& result) {
  const std::lock_guard lock(mutex_);
  if (auto settings = new_settings_.take()) recorder_.reconfigure(std::move(*settings));
  const auto stats = recorder_.record(result);
  if (stats) {
    live_.details.add(recorder_.stored_details());
    live_.last_sweep = stats;
    live_.silent = result.silent;
    live_.totals.add(*stats);
  } else {
    ++live_.totals.failed_commits;
  }
  new_scope_.put(recorder_.scope());
  suspect_routes_.put(recorder_.monitor().suspect_routes());
  publish();
  return stats.has_value();
}

void Writer::publish() {
  const storage::Store& store = recorder_.store();
  live_.run = recorder_.settings().run;
  live_.topology = store.topology();
  live_.names = store.names();
  live_.is_ours = [scope = recorder_.scope()](const Topology& topology, PortKey key) {
    const Port* port = topology.port(key);
    return port && scope->covers(*topology.node(key.node), *port);
  };
  const storage::DiskUse disk = store.disk_use();
  live_.database_bytes = disk.file_bytes;
  live_.free_bytes = disk.free_bytes;
}

metrics::LiveState Writer::live_state() const {
  const std::lock_guard lock(mutex_);
  metrics::LiveState state = live_;
  state.ports = metrics::port_totals(recorder_.store().ledger());
  return state;
}

void Writer::log_sweep(const sweep::Result& result) {
  const SweepStats& stats = result.stats;
  log::write(result.number == 1 ? log::Level::Info : log::Level::Debug,
             fmt::format("Sweep {}: {} of {} ports in {}, {} queries, {} timeouts", result.number,
                         stats.ports_read, stats.ports_planned, format_duration(stats.took),
                         stats.mads, stats.timeouts));
  const Instant now = std::chrono::steady_clock::now();
  if (stats.late && result.number > 1 && now >= next_late_warning_) {
    next_late_warning_ = now + std::chrono::minutes(10);
    log::warning(
        "A sweep took {}, longer than the interval. No count is lost, but samples are longer.",
        format_duration(stats.took));
  }
}

}  // namespace perfmgr::daemon
