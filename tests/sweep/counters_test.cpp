#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;
using enum Counter;
using sim::Hardware;

TEST_CASE("deltas add up to the truth on every generation of hardware") {
  const auto hardware = GENERATE(Hardware::Legacy, Hardware::NoIetf, Hardware::Extended,
                                 Hardware::Modern, Hardware::HostDriver, Hardware::Mixed);
  Lab lab({.hardware = hardware, .wear = sim::Wear::usual()});
  lab.record(20);
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.fabric.requests().not_gets == 0);
  const auto samples = lab.samples(lab.host(3));
  REQUIRE(samples.size() == 20);
  CHECK_FALSE(samples.back().gap);
  CHECK(samples.back().duration.count() == Approx(1000).margin(5));
}

TEST_CASE("a port takes one MAD where the hardware allows it, and always in health mode") {
  const auto [hardware, mode, mads] = GENERATE(table<Hardware, Mode, uint64_t>({
      {Hardware::Modern, Mode::Profile, 1},
      {Hardware::Legacy, Mode::Profile, 1},
      {Hardware::Extended, Mode::Profile, 2},
      {Hardware::Mixed, Mode::Health, 1},
  }));
  Lab lab({.hardware = hardware});
  lab.settings.run.mode = mode;
  lab.record(3);
  CHECK(lab.fabric.requests(PmaAttribute::PortCounters) +
            lab.fabric.requests(PmaAttribute::PortCountersExtended) ==
        3 * mads * lab.ports().size());
  CHECK(lab.fabric.requests(PmaAttribute::ClassPortInfo) == lab.topology.nodes().size());
}

TEST_CASE("a counter that the hardware lacks is unknown") {
  Lab lab({.hardware = Hardware::NoIetf});
  lab.record(2);
  const Sample sample = lab.samples(lab.host(1)).at(0);
  CHECK(sample.known.has(XmitBytes));
  CHECK_FALSE(sample.known.has(UnicastXmitPackets));
}

TEST_CASE("a counter that reaches its ceiling is a lower bound, then unknown, with one event") {
  Lab lab({.hardware = Hardware::Extended});
  const PortKey port = lab.host(2);
  lab.fabric.fill(port, SymbolErrors, 10);
  lab.record();
  lab.fabric.add(port, SymbolErrors, 25);
  lab.record(3);
  lab.crash();
  lab.record(2);

  const auto samples = lab.samples(port);
  CHECK(samples[0].deltas[SymbolErrors] == 10);
  CHECK((samples[0].known & samples[0].saturated).has(SymbolErrors));
  CHECK((samples.back().saturated - samples.back().known).has(SymbolErrors));
  auto events = lab.events(EventKind::Saturated);
  std::erase_if(events, [](const Event& event) { return !event.detail.starts_with("symbol"); });
  REQUIRE(events.size() == 1);
  CHECK(events[0].detail.ends_with("perfquery -R 3 1 0x1"));

  lab.fabric.clear(port, SymbolErrors);
  lab.fabric.add(port, SymbolErrors, 4);
  lab.record();
  CHECK(lab.stored(port, SymbolErrors) == 14);
}

TEST_CASE("a selective clear flags that counter and leaves the others exact") {
  Lab lab;
  const PortKey port = lab.far_end(lab.host(2));
  lab.fabric.add(port, SymbolErrors, 50);
  lab.fabric.add(port, XmitDiscards, 70);
  lab.record();
  lab.fabric.clear(port, SymbolErrors);
  lab.fabric.add(port, SymbolErrors, 3);
  lab.fabric.add(port, XmitDiscards, 5);
  lab.record();

  const Sample sample = lab.samples(port).at(0);
  CHECK(sample.cleared == CounterSet{SymbolErrors});
  CHECK(sample.deltas[SymbolErrors] == 3);
  CHECK(sample.deltas[XmitDiscards] == 5);
  CHECK(lab.events(EventKind::Cleared).size() == 1);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("a node that comes back as another generation is asked again what it has") {
  const auto down_for = GENERATE(0s, 10s);
  Lab lab({.hardware = Hardware::Extended, .wear = {.old_traffic = true}});
  const PortKey port = lab.host(5);
  lab.record(2);
  lab.fabric.reboot(port.node, {.down_for = down_for, .comes_back_as = Hardware::Modern});
  lab.record(20);
  lab.fabric.add(port, SymbolErrors, 100'000);
  lab.record();
  CHECK(lab.samples(port).back().deltas[SymbolErrors] == 100'000);
}

TEST_CASE("data that outruns its link is stored once the GUID is confirmed, with an event") {
  Lab lab;
  lab.record(2);
  lab.fabric.add(lab.host(4), XmitBytes, uint64_t{1} << 50);
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.events(EventKind::OverLineRate).size() == 1);
  CHECK(lab.samples(lab.host(4)).back().gap);
}

TEST_CASE("each device's own tick is recorded") {
  Lab lab;
  const auto topology = lab.record(3).topology;
  CHECK(topology->node(lab.switch_node(0))->wait_tick == 7);
}

TEST_CASE("details are fetched when their parent counter moves, and only then") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Idle}});
  const PortKey fresh = lab.far_end(lab.host(1)), worn = lab.far_end(lab.host(2));
  const auto discard = [&](PortKey port, uint64_t count) {
    lab.fabric.add(port, XmitDiscards, count);
    lab.fabric.add(port, HeadOfQueueDiscards, count);
  };
  discard(worn, 500);
  lab.record(5);
  CHECK(lab.fabric.requests(PmaAttribute::PortXmitDiscardDetails) == 1);  // worn's baseline
  discard(fresh, 7);
  discard(worn, 9);
  lab.record(5);
  CHECK(lab.details(fresh) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 7}});
  CHECK(lab.details(worn) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 9}});
  CHECK(lab.fabric.requests(PmaAttribute::PortXmitDiscardDetails) == 3);
  CHECK(lab.fabric.requests(PmaAttribute::PortRcvErrorDetails) == 0);
}

TEST_CASE("optional counters are read slowly from the devices that have them") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional = {.fec = true, .vl_wait = true, .congestion_control = true, .interval = 5s};
  const PortKey port = lab.far_end(lab.host(1));
  lab.record(8);
  const std::map<Counter, uint64_t> added{
      {FecUncorrectableBlocks, 2}, {RcvBecn, 3}, {XmitTimeCongested, 4}, {Vl0XmitWait, 5}};
  for (const auto& [counter, count] : added) lab.fabric.add(port, counter, count);
  lab.record(8);
  CHECK(lab.details(port) == added);
  CHECK(lab.fabric.requests(PmaAttribute::PortRcvConCtrl) <= 4 * lab.ports().size());
}

TEST_CASE("a device that lacks an optional attribute is asked for it at most twice") {
  const bool by_silence = GENERATE(false, true);
  Lab lab;
  lab.fabric.set_faults({.lacks_optional = true, .unsupported_is_silence = by_silence});
  lab.sweep.optional.interval = 1s;
  CHECK(lab.record(20).stats.timeouts == 0);
  const size_t most = lab.topology.nodes().size() * (by_silence ? 2 : 1);
  CHECK(lab.fabric.requests(PmaAttribute::PortExtendedSpeedsCounters) == most);
  CHECK(lab.fabric.requests(PmaAttribute::PortSamplesControl) == most);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("the host driver's answers to attributes that it lacks are never taken for details") {
  Lab lab({.hardware = Hardware::HostDriver});
  lab.sweep.optional.interval = 1s;
  lab.record(3);
  lab.fabric.add(lab.host(1), RcvErrors, 9);
  lab.record(3);
  CHECK(lab.stored(lab.host(1), RcvErrors) == 9);
  CHECK(lab.details(lab.host(1)).empty());
}

TEST_CASE("old details under a parent that was cleared are not taken for new") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Idle}});
  const PortKey port = lab.far_end(lab.host(1));
  lab.fabric.add(port, HeadOfQueueDiscards, 40'000);
  lab.record(2);
  for (int i = 0; i < 2; ++i) {
    lab.fabric.add(port, XmitDiscards, 1);
    lab.fabric.add(port, HeadOfQueueDiscards, 1);
    lab.record(3);
  }
  CHECK(lab.details(port) == std::map<Counter, uint64_t>{{HeadOfQueueDiscards, 1}});
}

TEST_CASE("a flap between two FEC readings loses no block") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}});
  lab.sweep.optional.interval = 5s;
  const PortKey port = lab.far_end(lab.host(1));
  lab.record(8);
  lab.fabric.add(port, FecUncorrectableBlocks, 6);
  lab.fabric.flap(port, 1, 1ms, 1s);
  lab.record(12);
  CHECK(lab.details(port)[FecUncorrectableBlocks] == 6);
}

TEST_CASE("a port that keeps outrunning its link is still recorded in every sweep") {
  Lab lab;
  lab.record();
  const Time start = lab.clock.wall();
  for (auto after = 1ms; after < 5s; after += 1ms) {
    lab.fabric.at(start + after,
                  [&] { lab.fabric.add(lab.host(4), XmitBytes, uint64_t{1} << 36); });
  }
  lab.fabric.set_faults(lab.host(4).node, sim::ReplyFaults{.delay = 20ms});
  lab.record(4);
  CHECK(lab.samples(lab.host(4)).size() == 4);
}
