#include "base/log.h"
#include "base/units.h"
#include "naming/host_list.h"
#include "perfmgr/daemon/connection.h"
#include "perfmgr/daemon/progress_bar.h"
#include "perfmgr/sim/story.h"
#include "perfmgr/sim/topologies.h"
#include "storage/store.h"

namespace perfmgr::daemon {
namespace {

// Virtual from a time in the past, and then real.
class BackfillClock final : public Clock {
 public:
  explicit BackfillClock(Time start) : past_(start) {}

  bool live() const { return offset_.has_value(); }
  void go_live() {
    offset_ = past_.now() + std::max(real_.wall() - past_.wall(), Milliseconds()) - real_.now();
  }

  Instant now() const override { return live() ? real_.now() + *offset_ : past_.now(); }
  Time wall() const override { return live() ? real_.wall() : past_.wall(); }
  Boot boot() const override { return real_.boot(); }
  void sleep_until(Instant deadline, const std::stop_token& stop) override {
    live() ? real_.sleep_until(deadline - *offset_, stop) : past_.sleep_until(deadline);
  }

 private:
  VirtualClock past_;
  SystemClock real_;
  std::optional<Instant::duration> offset_;
};

void log_story(const sim::Story& story) {
  std::vector<std::string> hosts;
  for (const sim::Host& host : story.hosts) hosts.push_back(host.name);
  log::info("Simulated job on {}: a good run from {} to {}, a slow run from {} to {}",
            naming::compress_host_list(hosts), format_utc(story.good_run.since),
            format_utc(story.good_run.until), format_utc(story.slow_run.since),
            format_utc(story.slow_run.until));
}

class SimulatedConnection final : public Connection {
 public:
  explicit SimulatedConnection(const Settings& settings)
      : name_(settings.access.simulate),
        topology_(sim::load_topology(name_)),
        backfill_(settings.access.backfill),
        interval_(settings.sweep.interval) {}

  void resume(const storage::Store& store) override {
    const Time now = wall_time();
    const Time free_from = store.last_sweep().value_or(Time()) + 2 * interval_;
    const Time start = std::max(now - backfill_, free_from);
    past_ = {start - start.time_since_epoch() % interval_, now};
    const bool has_past = backfill_.count() > 0 && past_.length() >= interval_;
    if (backfill_.count() > 0 && free_from > now - backfill_) {
      log::warning(
          "The database has a recording until {}, so the backfill covers only the time since",
          format_local(*store.last_sweep()));
    }
    clock_.emplace(has_past ? past_.since : now);
    if (!has_past) clock_->go_live();

    // It takes some sweeps to tell, and a history that has none yet.
    constexpr int kSweepsForStory = 60;
    const bool tell = has_past && !store.last_sweep() && backfill_ >= kSweepsForStory * interval_;
    const auto story = tell ? sim::make_story(topology_, past_) : std::nullopt;
    fabric_.emplace(topology_, *clock_, sim::demo_settings(story, interval_));
    fabric_->restore(store.ledger());
    topology_ = {};
    if (story) {
      sim::play(*story, *fabric_);
      log_story(*story);
    }
  }

  discovery::TopologySource& source() override { return *fabric_; }
  mad::MadTransport& transport() override { return *fabric_; }
  Clock& clock() override { return *clock_; }
  std::string description() const override { return "the simulated fabric " + name_; }

  bool backfilling() override {
    if (clock_->live()) return false;
    // It also catches up with the time that it took, unless it is too slow ever to.
    const Time next = clock_->wall() + interval_;
    const bool behind = next + interval_ / 2 < std::min(wall_time(), past_.until + backfill_ / 4);
    const double done = seconds_in(next - past_.since) / seconds_in(past_.length());
    progress_.show(behind ? std::min(done, 0.99) : 1);
    if (!behind) clock_->go_live();
    return behind;
  }

 private:
  std::string name_;
  Topology topology_;
  Milliseconds backfill_;
  Milliseconds interval_;
  Period past_;
  std::optional<BackfillClock> clock_;
  std::optional<sim::Fabric> fabric_;
  ProgressBar progress_{"Recording the past"};
};

}  // namespace

std::unique_ptr<Connection> connect_to_simulation(const Settings& settings) {
  return std::make_unique<SimulatedConnection>(settings);
}

}  // namespace perfmgr::daemon
