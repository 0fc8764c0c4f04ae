#include "perfmgr/daemon/sweep_loop.h"

#include "base/right_of_way.h"

namespace perfmgr::daemon {
namespace {

constexpr Milliseconds kMailInterval{100};
constexpr Milliseconds kTimeToFinishSweep{1500};

}  // namespace

SweepLoop::SweepLoop(const Settings& settings, Connection& connection, sweep::Sweeper& sweeper,
                     Writer& writer)
    : connection_(connection),
      sweeper_(sweeper),
      writer_(writer),
      driver_(sweeper, connection.transport(), connection.clock()),
      rescanner_(connection.source(), sweeper.view()),
      sweeps_(settings.sweeps),
      rescan_interval_(settings.rescan_interval) {}

void SweepLoop::run(const std::stop_token& stop) {
  backfill(stop);
  const Clock& clock = connection_.clock();
  for (uint64_t done = 0; !stop.stop_requested() && (sweeps_ == 0 || done < sweeps_);) {
    take_mail();
    rescanner_.tend(rescan_interval_);
    if (done + 1 == sweeps_) driver_.make_next_last();
    if (auto result = driver_.run_until(clock.now() + kMailInterval, stop)) {
      reserve_next_sweep(driver_.until_next_sweep(), sweeper_.settings().interval,
                         result->stats.took);
      writer_.queue().push(std::move(*result));
      ++done;
    }
  }
  if (driver_.sweeping()) {
    sweeper_.finish_by(clock.now() + kTimeToFinishSweep);
    writer_.queue().push(driver_.run_sweep());
  }
}

void SweepLoop::backfill(const std::stop_token& stop) {
  while (!stop.stop_requested() && connection_.backfilling()) {
    take_mail();
    sweep::Result result = driver_.run_sweep();
    writer_.queue().wait_for_room(stop);
    writer_.queue().push(std::move(result));
  }
  writer_.queue().wait_for_room(stop);
  driver_.sweep_now();
}

void SweepLoop::take_mail() {
  alive_ = true;
  if (const auto settings = new_settings_.take()) {
    sweeper_.reconfigure(settings->sweep);
    rescan_interval_ = settings->rescan_interval;
  }
  if (auto scope = writer_.take_scope()) sweeper_.set_scope(std::move(*scope));
  if (scan_requested_.exchange(false)) rescanner_.request();
  if (sweep_requested_.exchange(false)) driver_.sweep_now();
}

}  // namespace perfmgr::daemon
