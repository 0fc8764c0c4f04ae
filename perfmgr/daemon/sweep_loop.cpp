#include "perfmgr/daemon/sweep_loop.h"

#include <ctime>
#include <thread>

namespace perfmgr::daemon {
namespace {

constexpr Milliseconds kRequestInterval{100};
constexpr Milliseconds kTimeToFinishSweep{1500};
constexpr unsigned kPlentyOfProcessors = 8;

Milliseconds thread_processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return Milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

// A sweep that mostly waited, as for a silent switch, has no use for the processors.
bool needs_the_processors(Milliseconds took, Milliseconds processor_time, Milliseconds interval) {
  return std::min(took, 3 * processor_time) > interval / 3 &&
         std::thread::hardware_concurrency() < kPlentyOfProcessors;
}

}  // namespace

SweepLoop::SweepLoop(const Settings& settings, Connection& connection, sweep::Sweeper& sweeper,
                     Writer& writer, std::atomic<bool>& urgent)
    : connection_(connection),
      sweeper_(sweeper),
      writer_(writer),
      urgent_(urgent),
      driver_(sweeper, connection.transport(), connection.clock()),
      rescanner_(connection.source(), sweeper.view()),
      sweeps_(settings.sweeps),
      rescan_interval_(settings.rescan_interval) {}

void SweepLoop::sweep_during(std::future<Topology>& scan) {
  constexpr Milliseconds kScanCheckInterval{5};
  const Clock& clock = connection_.clock();
  sweeper_.await_scan();
  driver_.make_next_last();
  do {
    driver_.run_until(clock.now() + kScanCheckInterval);
  } while (scan.wait_for(Milliseconds(0)) != std::future_status::ready);
  sweeper_.take_scan(scan.get(), clock.now());
}

void SweepLoop::run(const std::stop_token& stop) {
  backfill(stop);
  const Clock& clock = connection_.clock();
  Milliseconds used = thread_processor_time();
  bool tight = false;
  for (uint64_t done = 0; !stop.stop_requested() && (sweeps_ == 0 || done < sweeps_);) {
    apply_requests();
    rescanner_.tend(sweeper_.smps_ignored() ? Milliseconds() : rescan_interval_);
    if (done + 1 == sweeps_) driver_.make_next_last();
    urgent_ = tight && (driver_.sweeping() || driver_.until_next_sweep() < kRequestInterval);
    if (auto result = driver_.run_until(clock.now() + kRequestInterval, stop)) {
      const Milliseconds before = std::exchange(used, thread_processor_time());
      tight = needs_the_processors(result->stats.took, used - before, sweeper_.settings().interval);
      writer_.queue().push(std::move(*result));
      ++done;
    }
  }
  urgent_ = false;
  if (driver_.sweeping()) {
    sweeper_.finish_by(clock.now() + kTimeToFinishSweep);
    writer_.queue().push(driver_.run_sweep());
  }
}

void SweepLoop::backfill(const std::stop_token& stop) {
  while (!stop.stop_requested() && connection_.backfilling()) {
    apply_requests();
    sweep::Result result = driver_.run_sweep();
    writer_.queue().wait_for_room(stop);
    writer_.queue().push(std::move(result));
  }
  writer_.queue().wait_for_room(stop);
  driver_.sweep_now();
}

void SweepLoop::apply_requests() {
  alive_ = true;
  if (const auto settings = new_settings_.take()) {
    sweeper_.reconfigure(settings->sweep);
    rescan_interval_ = settings->rescan_interval;
  }
  if (auto scope = writer_.take_scope()) sweeper_.set_scope(std::move(*scope));
  if (const auto entries = writer_.take_suspect_routes()) sweeper_.set_suspect_routes(*entries);
  if (scan_requested_.exchange(false)) rescanner_.request();
  if (sweep_requested_.exchange(false)) driver_.sweep_now();
}

}  // namespace perfmgr::daemon
