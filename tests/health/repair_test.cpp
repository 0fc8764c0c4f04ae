#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using enum Counter;

// Takes the node out for five minutes, and returns its spare, which is still off.
Guid swap_out(Bench& bench, Guid node) {
  bench.set_power(node, false);
  bench.sweeps(5min);
  return bench.replace(node);
}

TEST_CASE("the incidents on a switch and its cables close when another takes its place") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), SymbolErrors, 5000);
  bench.grow(bench.far(bench.uplink(8)), SymbolErrors, 5000);
  bench.sweep();
  bench.set_power(swap_out(bench, bench.far(bench.uplink(4)).node), true);
  bench.sweep();
  CHECK(bench.open().empty());
  bench.grow(bench.uplink(4), SymbolErrors, 1);
  bench.sweeps(30min);
  CHECK(bench.open().empty());
  REQUIRE(bench.closed().size() == 3);
  for (const Incident& incident : bench.closed()) CHECK(incident.resolution == "replaced");
}

TEST_CASE("a cable that is not plugged into the new switch is an incident") {
  Bench bench;
  bench.sweep();
  const PortKey forgotten = bench.uplink(4);
  bench.set_power(swap_out(bench, bench.far(forgotten).node), true);
  bench.set_link(forgotten, false);
  bench.sweeps(10min);
  CHECK(bench.open().empty());
  bench.sweeps(10min);
  const Incident incident = bench.only();
  CHECK(incident.rule() == Rule::LinkDown);
  CHECK((incident.subject == forgotten || incident.other == forgotten));
  bench.set_link(forgotten, true);
  bench.sweep();
  CHECK(bench.open().empty());
}

TEST_CASE("an adapter that is replaced or retired leaves nothing behind") {
  Bench bench;
  bench.sweep();
  const PortKey adapter = bench.far(bench.host_link(5));
  bench.grow(adapter, SymbolErrors, 100'000);
  bench.sweep();
  if (GENERATE(false, true)) {
    bench.set_power(swap_out(bench, adapter.node), true);
  } else {
    bench.set_power(adapter.node, false);
    bench.sweep();
    bench.accept(adapter);
  }
  bench.sweeps(5min);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical", "resolved critical"});
}

TEST_CASE("a silence on a switch covers its replacement") {
  Bench bench;
  bench.sweep();
  const Guid old = bench.uplink(4).node;
  bench.silence({old, 0}, 2h);
  const Guid spare = swap_out(bench, old);
  for (const bool on : {true, false}) {
    bench.set_power(spare, on);
    bench.sweeps(5min);
  }
  bench.silence(bench.uplink(20), 1min);
  CHECK(bench.only().silenced(bench.now));
  bench.sweeps(5min);
  CHECK(bench.notices().empty());
  bench.sweeps(2h, 10min);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical"});
}

TEST_CASE("a switch under maintenance does not hide a neighbour that fails with it") {
  Bench bench;
  bench.sweep();
  const std::array switches{bench.uplink(4).node, bench.far(bench.uplink(4)).node};
  bench.silence({switches.at(GENERATE(0, 1)), 0}, 2h);
  for (const Guid node : switches) bench.set_power(node, false);
  bench.sweeps(2min);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical"});
}

}  // namespace
}  // namespace perfmgr::health
