#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

namespace perfmgr::test {
namespace {

using enum Counter;
using sim::Hardware;

TEST_CASE("an adapter's errors are exact whether or not its 64-bit counters count") {
  const Hardware hardware = GENERATE(Hardware::ConnectX7, Hardware::Modern);
  Lab lab({.hardware = hardware});
  lab.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  const bool restarts = GENERATE(false, true);
  const PortKey fresh = lab.host(3), worn = lab.host(4);
  lab.fabric.add(worn, SymbolErrors, 26);
  lab.record(2);
  for (int round = 0; round < 3; ++round) {
    if (restarts) lab.crash();
    for (const PortKey port : {fresh, worn}) {
      lab.fabric.add(port, SymbolErrors, 100);
      lab.fabric.add(port, LinkDowned, 1);
    }
    lab.record(11);
  }
  for (const PortKey port : {fresh, worn}) {
    CHECK(lab.stored(port, SymbolErrors) == 300);
    CHECK(lab.stored(port, LinkDowned) == 3);
    CHECK(lab.run().store().ledger().find(port)->wide.has(SymbolErrors) ==
          (hardware == Hardware::Modern));
  }
  CHECK(lab.events(EventKind::Cleared).empty());
}

TEST_CASE("a narrow counter that is stuck beside a dead 64-bit one is unknown") {
  const Hardware hardware = GENERATE(Hardware::ConnectX7, Hardware::Modern);
  Lab lab({.hardware = hardware});
  lab.record(2);
  lab.fabric.add(lab.host(3), SymbolErrors, 100'000);
  lab.record(12);
  const bool dead = hardware == Hardware::ConnectX7;
  const Sample last = lab.samples(lab.host(3)).back();
  CHECK(last.known.has(SymbolErrors) == !dead);
  CHECK(last.saturated.has(SymbolErrors) == dead);
  CHECK(lab.stored(lab.host(3), SymbolErrors) == (dead ? 65'535 : 100'000));
}

TEST_CASE("quiet adapters cost one more MAD in ten seconds") {
  Lab lab({.hardware = Hardware::ConnectX7});
  lab.record(2);
  const uint64_t before = lab.fabric.requests(PmaAttribute::PortCounters);
  lab.record(10);
  CHECK(lab.fabric.requests(PmaAttribute::PortCounters) - before == 16);
}

TEST_CASE("a counter that leaps to 2^64 - 40 adds nothing, and its twin takes over") {
  Lab lab;
  lab.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  const PortKey port = GENERATE(true, false) ? lab.host(3) : lab.far_end(lab.host(3));
  lab.fabric.add(port, RcvErrors, 7);
  lab.record(2);
  lab.fabric.set_faults(port.node, sim::ReplyFaults{.glitch = true});
  lab.record(2);
  lab.fabric.add(port, RcvErrors, 5);
  lab.record(2);
  lab.fabric.set_faults(port.node, {});
  lab.record(2);
  lab.fabric.add(port, RcvErrors, 1);
  lab.record(2);
  CHECK(lab.stored(port, RcvErrors) == 6);
  CHECK(lab.run().store().ledger().find(port)->totals[RcvErrors] == 13);
  CHECK(lab.events(EventKind::Cleared).empty());
}

TEST_CASE("old errors are not new to a ledger that knew only the dead 64-bit counter") {
  Lab lab({.hardware = Hardware::ConnectX7});
  const PortKey port = lab.host(3);
  lab.record();
  storage::Store& store = lab.run().store();
  SweepRecord older{{.started = lab.clock.wall()}, store.topology(), store.names()};
  older.baselines.push_back({port, lab.clock.wall(), {SymbolErrors}, {SymbolErrors}});
  store.commit(older);
  lab.crash();
  lab.fabric.add(port, SymbolErrors, 5000);
  lab.record(2);
  lab.fabric.add(port, SymbolErrors, 3);
  lab.record(2);
  CHECK(lab.stored(port, SymbolErrors) == 3);
}

}  // namespace
}  // namespace perfmgr::test
