// A run's only sweep, begun on the stored topology while the scan runs.
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;

namespace {

sweep::Result sweep_during_scan(Lab& lab, Milliseconds scan_takes) {
  lab.crash();
  lab.clock.sleep_until(lab.clock.now() + 300s);
  lab.fabric.catch_up();
  recorder::Recorder recorder(lab.settings);
  const auto sweeper = recorder.start(*recorder.store().topology(), lab.sweep);
  sweep::Driver driver(*sweeper, lab.fabric, lab.clock);
  sweeper->await_scan();
  driver.make_next_last();
  REQUIRE_FALSE(driver.run_until(lab.clock.now() + scan_takes));
  sweeper->take_scan(lab.fabric.scan(), lab.clock.now());
  sweep::Result result = driver.run_sweep();
  REQUIRE(recorder.record(result));
  return result;
}

}  // namespace

TEST_CASE("early sweep: an unchanged fabric is read once, before the scan ends") {
  Lab lab;
  lab.run().record_last();
  const uint64_t before = lab.fabric.requests(PmaAttribute::PortCountersExtended);
  const SweepStats stats = sweep_during_scan(lab, 5s).stats;
  CHECK(stats.ports_read == lab.ports().size());
  CHECK(lab.fabric.requests(PmaAttribute::PortCountersExtended) - before == lab.ports().size());
  CHECK(stats.took < 100ms);
  CHECK_FALSE(stats.late);
}

TEST_CASE("early sweep: what moved, came or went since the last run is read as the scan found it") {
  Lab lab({.hardware = sim::Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.settings.run.mode = GENERATE(Mode::Health, Mode::Profile);
  const PortKey one = lab.host(3), other = lab.host(9), added = lab.host(5), gone = lab.host(7);
  lab.fabric.link_down(added);
  lab.run().record_last();
  lab.fabric.swap_lids(one, other);
  lab.fabric.add(one, Counter::SymbolErrors, 5);
  lab.fabric.link_up(added);
  lab.fabric.link_down(gone);
  const sweep::Result result = sweep_during_scan(lab, Milliseconds(GENERATE(0, 1, 300, 5000)));
  CHECK(result.stats.ports_planned == lab.ports().size() - 1);
  CHECK(result.stats.ports_read == result.stats.ports_planned);
  CHECK(result.silent.empty());
  CHECK(lab.stored(one, Counter::SymbolErrors) == 5);
  CHECK(lab.stored(other, Counter::SymbolErrors) == 0);
  CHECK(lab.events(EventKind::NodeGone).size() == 1);
  CHECK(lab.events(EventKind::NodeAppeared).size() == 1);
}
