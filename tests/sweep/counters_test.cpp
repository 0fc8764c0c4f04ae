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

TEST_CASE("a port takes one MAD where the hardware allows it, and a 64-bit adapter two") {
  const auto [hardware, mode, mads] = GENERATE(table<Hardware, Mode, uint64_t>({
      {Hardware::Modern, Mode::Profile, 1},
      {Hardware::Legacy, Mode::Profile, 1},
      {Hardware::Extended, Mode::Profile, 2},
      {Hardware::Mixed, Mode::Health, 1},
  }));
  Lab lab({.hardware = hardware});
  lab.settings.run.mode = mode;
  lab.settings.run.interval = 10s;
  lab.record(3);
  const auto has_twins = [&](const Node& node) {
    return !node.is_switch() && lab.fabric.hardware(node.guid) == Hardware::Modern;
  };
  const size_t twins = std::ranges::count_if(lab.topology.nodes(), has_twins);
  CHECK(lab.fabric.requests(PmaAttribute::PortCounters) +
            lab.fabric.requests(PmaAttribute::PortCountersExtended) ==
        3 * (mads * lab.ports().size() + twins));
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

TEST_CASE("a sample with more data than its link can carry is flagged, unless that is its habit") {
  Lab lab({.traffic = {.workload = sim::Workload::Silent}});
  constexpr uint64_t kWordsInTwoSeconds = 12'500'000'000;
  lab.record();
  for (int sweep = 0; sweep < 5; ++sweep) {
    lab.fabric.add(lab.host(4), XmitBytes, kWordsInTwoSeconds);
    lab.record();
    CHECK(lab.samples(lab.host(4)).back().gap == (sweep < 3));
  }
  CHECK(lab.stored(lab.host(4), XmitBytes) == 5 * kWordsInTwoSeconds);

  lab.record(3700);
  lab.fabric.add(lab.host(4), XmitBytes, kWordsInTwoSeconds);
  lab.record();
  CHECK(lab.samples(lab.host(4)).back().gap);
}

TEST_CASE("data that outruns a link which has become faster corrects the link's rate") {
  Lab lab({.traffic = {.workload = sim::Workload::Silent}});
  const PortKey port = lab.host(4);
  lab.record(2);
  lab.fabric.set_rate(port, {4, Speed::NDR});
  lab.fabric.add(port, XmitBytes, 12'000'000'000);
  CHECK(lab.record().topology->port(port)->rate.speed == Speed::NDR);
  CHECK_FALSE(lab.samples(port).back().gap);
  CHECK(lab.events(EventKind::OverLineRate).empty());
}

TEST_CASE("a tool that keeps clearing counters makes few events, but every sample is flagged") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}},
          sim::fat_tree(8, 4));
  const bool everywhere = GENERATE(false, true);
  const std::vector<PortKey> ports = everywhere ? lab.ports() : std::vector{lab.host(2)};
  for (int round = 0; round < 5; ++round) {
    for (const PortKey port : ports) lab.fabric.add(port, SymbolErrors, 5);
    lab.record();
    for (const PortKey port : ports) lab.fabric.clear(port, SymbolErrors);
    lab.record();
    CHECK(lab.samples(lab.host(2)).back().cleared.has(SymbolErrors));
  }
  const auto events = lab.events(EventKind::Cleared);
  REQUIRE(events.size() == (everywhere ? 5 : 3));
  CHECK(events[0].detail.starts_with(everywhere ? "counters of 384 ports" : "cleared by"));
}
