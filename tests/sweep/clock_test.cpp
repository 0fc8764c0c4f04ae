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
  // Across a boot, that looks the same as a machine that was off for two hours: see below.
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

TEST_CASE("a boot with the clock ahead clears no incident, and real quiet still does") {
  const auto error = GENERATE(as<Milliseconds>(), 2h, 48h, 4 * kYear);
  const bool reboots_again = GENERATE(false, true);
  CAPTURE(error.count(), reboots_again);
  CronLab lab;
  lab.run_once();
  lab.fabric.add(lab.far_end(lab.host(4)), Counter::LinkDowned, 20);
  lab.fabric.add(lab.far_end(lab.host(5)), Counter::SymbolErrors, 5000);
  lab.run_once();
  REQUIRE(lab.open().size() == 2);
  lab.run_once(error, true);
  CHECK(lab.open().size() == 2);
  CHECK(storage::read_health_state(lab.database()).cadence < 6min);
  lab.run_once(-error, reboots_again);
  CHECK(lab.open().size() == 2);
  lab.clock.sleep_until(lab.clock.now() + 25h);
  lab.run_once();
  CHECK(lab.open().empty());
}

TEST_CASE("a run under a wrong clock changes no total of a period whose samples have expired") {
  const auto error = GENERATE(as<Milliseconds>(), -20 * kYear, -72h, 10 * kYear);
  CAPTURE(error.count());
  CronLab lab;
  lab.settings.retention.samples = 1h;
  lab.settings.retention.minutes = 3h;
  const Time start = lab.clock.wall();
  const PortKey port = lab.far_end(lab.host(4));
  const auto run_once = [&](Milliseconds step) {
    lab.fabric.add(port, Counter::SymbolErrors, 1);
    lab.run_once(step);
  };
  const auto errors_in = [&](Period period) {
    storage::Reader reader(lab.settings.database);
    return reader.totals({{port}, period}).ports[0].sums[Counter::SymbolErrors];
  };
  for (int i = 0; i < 96; ++i) run_once({});
  const Period old{start + 67min, start + 391min};
  const Period whole{start, lab.clock.wall() + 1min};
  const uint64_t before = errors_in(old);
  REQUIRE(before >= 64);
  const Topology cabling = lab.stored_topology(old.since);

  lab.fabric.link_down(lab.host(6));
  run_once(error);
  CHECK(lab.stored_topology(Period::everything().until) != cabling);
  CHECK(lab.stored_topology(old.since) == cabling);
  CHECK(errors_in(old) == before);
  CHECK(errors_in(whole) == 95);
  const Period latest{lab.clock.wall() - 1min, lab.clock.wall() + 1min};
  CHECK(errors_in(latest) == 1);
  CHECK(storage::Reader(lab.settings.database).resolution(latest.since) == 0ms);
  run_once(-error);
  CHECK(errors_in(old) == before);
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
