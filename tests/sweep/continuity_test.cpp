#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;

TEST_CASE("the first sample after a crash spans what was missed, and says so") {
  Lab lab;
  lab.record(5);
  lab.run().sweep();  // read, but never stored
  lab.crash();
  lab.clock.sleep_until(lab.clock.now() + 59s);
  CHECK(lab.inexact_counts() == kNoFaults);
  const Sample sample = lab.samples(lab.host(2)).back();
  CHECK(sample.gap);
  CHECK(sample.duration.count() == Approx(60'000).margin(20));
}

TEST_CASE("sweeps that never reach the disk lose no count") {
  Lab lab;
  lab.record(2);
  for (int i = 0; i < 3; ++i) lab.run().sweep();
  CHECK(lab.inexact_counts() == kNoFaults);
  const Sample sample = lab.samples(lab.host(2)).back();
  CHECK(sample.gap);
  CHECK(sample.duration.count() == Approx(4000).margin(5));
}

TEST_CASE("a stepped wall clock changes no duration") {
  const auto step = GENERATE(-3600s, 3600s);
  Lab lab;
  lab.record(3);
  lab.clock.step_wall(step);
  lab.record(3);
  CHECK(lab.inexact_counts() == kNoFaults);
  const auto samples = lab.samples(lab.host(2));
  REQUIRE(samples.size() == 6);
  for (const Sample& sample : samples) CHECK(sample.duration.count() == Approx(1000).margin(5));
  CHECK(lab.events(EventKind::ClockStepped).size() == 1);
}

TEST_CASE("a clock set back between runs gives no absurd rate") {
  Lab lab({.hardware = sim::Hardware::Modern, .traffic = {.load = 4}});
  lab.record(3);
  lab.crash();
  lab.clock.sleep_until(lab.clock.now() + 600s);
  lab.clock.step_wall(GENERATE(-3600s, -599s));
  CHECK(lab.inexact_counts() == kNoFaults);
  for (const Summary& port : lab.totals())
    REQUIRE(*port.peak_rate(Counter::XmitBytes) <= 25.1e9 / 4);
}

TEST_CASE("switching to health mode and back loses nothing") {
  Lab lab({.hardware = sim::Hardware::Mixed});
  const PortKey port = lab.far_end(lab.host(4));
  for (const Mode mode : {Mode::Profile, Mode::Health, Mode::Profile}) {
    lab.crash();
    lab.settings.run.mode = mode;
    lab.record(5);
    lab.fabric.add(port, Counter::SymbolErrors, 3);
    lab.record(5);
  }
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.stored(port, Counter::SymbolErrors) == 9);
  // The traffic of the time in health mode is in one sample of that length.
  const auto samples = lab.samples(port);
  REQUIRE(samples.size() == 9 + 1 + 11);
  CHECK(samples[10].gap);
  CHECK(samples[10].duration >= 9s);
}

TEST_CASE("a run from cron on a quiet fabric does not confirm every device again") {
  Lab lab({.hardware = sim::Hardware::Typical});
  lab.sweep.routes = false;
  lab.settings.run.mode = Mode::Health;
  lab.run().record_last();
  lab.crash();
  const uint64_t before = lab.fabric.requests().lid_routed_smps;
  lab.run().record_last();
  CHECK(lab.fabric.requests().lid_routed_smps - before <= 2);  // the audit
}
