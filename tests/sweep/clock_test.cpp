#include "storage/reader.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_state.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;

namespace {

constexpr Milliseconds kYear = 365 * 24h;

// A fabric that is swept by a run from cron every five minutes.
class CronLab : public Lab {
 public:
  CronLab() {
    settings.run.one_shot = true;
    clock.reboot();
  }

  void run_once(Milliseconds step = {}, bool reboot = false) {
    crash();
    clock.sleep_until(clock.now() + 1min);
    if (reboot) clock.reboot();
    clock.sleep_until(clock.now() + 4min);
    clock.step_wall(step);
    record();
  }

  storage::Database& database() { return run().store().database(); }
  std::vector<Incident> open() { return storage::open_incidents(database()); }
};

}  // namespace

TEST_CASE("a run under a wrong clock changes no duration, incident or age") {
  const auto error = GENERATE(as<Milliseconds>(), 2h, -2h, -24h, 10 * kYear, -20 * kYear);
  const bool reboots = GENERATE(false, true);
  // Across a boot, that looks the same as a machine that was off for two hours.
  if (reboots && error == 2h) return;
  CAPTURE(error.count(), reboots);
  CronLab lab;
  lab.run_once();
  lab.fabric.add(lab.far_end(lab.host(4)), Counter::LinkDowned, 20);
  lab.run_once();
  const std::vector<Incident> before = lab.open();
  REQUIRE(before.size() == 1);
  const Milliseconds cadence = storage::read_health_state(lab.database()).cadence;

  lab.run_once(error, reboots);
  CHECK(lab.open().size() == 1);
  lab.run_once(-error, reboots);
  CHECK(lab.open() == before);
  CHECK(lab.events(EventKind::ClockStepped).size() == 2);
  CHECK(storage::read_health_state(lab.database()).cadence < cadence + 2min);
  const auto samples = lab.samples(lab.host(2));
  REQUIRE(samples.size() == 3);
  for (const Sample& sample : samples) {
    CHECK(seconds_in(sample.duration) == Approx(300).margin(reboots ? 65 : 1));
  }
  CHECK(lab.database().integer("SELECT sum(until - since + lead_in) FROM recordings") < 1'000'000);
}

TEST_CASE("a first run under a wrong clock gives the next sample its true length") {
  const auto error = GENERATE(as<Milliseconds>(), 2h, -24h, 10 * kYear, -20 * kYear);
  CronLab lab;
  lab.run_once(error);
  lab.run_once(-error);
  CHECK(seconds_in(lab.samples(lab.host(2)).back().duration) == Approx(300).margin(1));
}

TEST_CASE("a machine that was off for long is not taken for a wrong clock") {
  CronLab lab;
  lab.run_once();
  lab.clock.sleep_until(lab.clock.now() + 240h);
  lab.run_once({}, true);
  CHECK(seconds_in(lab.samples(lab.host(2)).back().duration) == Approx(864'300).margin(1));
  CHECK(lab.events(EventKind::ClockStepped).empty());
}

TEST_CASE("a silence holds through a step of the clock, and ends on time") {
  const auto error = GENERATE(as<Milliseconds>(), 10 * kYear, -24h);
  CronLab lab;
  const PortKey port = lab.far_end(lab.host(4));
  lab.run_once();
  const Time now = lab.clock.wall();
  storage::add_silence(lab.database(), {.targets = {port}, .period = {now, now + 17min}}, now);
  const auto announced_after = [&](Milliseconds step) {
    lab.fabric.add(port, Counter::LinkDowned, 20);
    lab.run_once(step);
    return lab.open().at(0).announced.has_value();
  };
  CHECK(!announced_after({}));
  CHECK(!announced_after(error));
  CHECK(!announced_after(-error));
  CHECK(announced_after({}));
}

TEST_CASE("a time is converted by the setting of the clock that gave it") {
  const Time start{40 * kYear};
  ClockHistory history({}, {});
  const auto sweep_at = [&](Milliseconds elapsed, Milliseconds error) {
    const Time now = start + elapsed + error;
    return history.follow({1, start + error}, {now, now + 1s});
  };
  CHECK(sweep_at(0min, 0h) == 0h);
  CHECK(sweep_at(5min, 2h) == 2h);
  CHECK(history.by_present_clock(start) == start + 2h);
  CHECK(sweep_at(10min, 0h) == -2h);
  CHECK(history.by_present_clock(start) == start);
  CHECK(history.by_present_clock(start + 2h + 5min) == start + 5min);
}
