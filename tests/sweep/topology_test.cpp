#include <set>

#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

using namespace perfmgr;
using namespace perfmgr::test;
using enum EventKind;
using sim::Hardware;

TEST_CASE("a pulled cable is seen in the same sweep, and its switch side is still read") {
  Lab lab;
  const PortKey host = lab.host(6), uplink = lab.far_end(host);
  lab.record(2);
  const Time before = lab.clock.wall();
  lab.fabric.link_down(host);
  lab.record();
  CHECK(lab.events(LinkDown).size() == 1);
  CHECK(lab.events(NodeGone).size() == 1);
  const sweep::Result result = lab.record(5);
  CHECK(result.silent.empty());
  CHECK(lab.samples(uplink).size() == 7);
  CHECK(lab.stored(uplink, Counter::LinkDowned) == 1);

  const Topology now = lab.stored_topology(lab.clock.wall());
  CHECK_FALSE(now.port(uplink)->up());
  CHECK(now.port(uplink)->far_end == host);
  CHECK(lab.stored_topology(before).port(uplink)->up());

  lab.fabric.link_up(host);
  lab.record(2);
  CHECK(lab.events(LinkUp).size() == 1);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("a dead switch and its hosts are gone, and found again, without a scan") {
  Lab lab({.activation_delay = 2s, .wear = {.old_traffic = true}});
  const Guid leaf = lab.far_end(lab.host(6)).node;
  lab.record(2);
  lab.fabric.power_off(leaf);
  CHECK(lab.record(5).silent.empty());
  CHECK(lab.events(NodeGone).size() == 3);
  lab.fabric.power_on(leaf);
  CHECK(lab.record(12).stats.ports_read == lab.ports().size());
}

TEST_CASE("a link that retrains, a re-cabling and a new description become events") {
  Lab lab;
  lab.record(2);
  lab.fabric.flap(lab.host(3), 1, 1ms, 1s);
  lab.fabric.set_rate(lab.host(3), {1, Speed::EDR});
  lab.fabric.set_description(lab.host(3).node, "renamed mlx5_0");
  lab.fabric.recable(lab.host(4), lab.far_end(lab.host(8)));
  lab.record(5);
  CHECK(lab.events(RateChanged).size() == 1);
  CHECK(lab.events(DescriptionChanged).size() == 1);
  CHECK(lab.events(Recabled).size() == 1);
  CHECK(lab.stored_topology(lab.clock.wall()).port(lab.host(4))->far_end ==
        lab.far_end(lab.host(8)));
}

TEST_CASE("a new adapter on a known cable is recorded without a scan") {
  Lab lab;
  lab.record(2);
  const Guid added = lab.fabric.add_adapter(lab.far_end(lab.host(5)), "newcomer mlx5_0");
  lab.record(5);
  CHECK(lab.events(NodeAppeared).size() == 1);
  CHECK_FALSE(lab.samples({added, 1}).empty());
}

TEST_CASE("a partial scan removes nothing") {
  Lab lab;
  lab.record();
  lab.fabric.set_scan_loss(0.4);
  for (int i = 0; i < 5; ++i) {
    lab.run().rescan();
    CHECK(lab.record().stats.ports_read == lab.ports().size());
  }
  lab.crash();
  CHECK(lab.inexact_counts() == kNoFaults);
  CHECK(lab.events(NodeGone).empty());
  CHECK(lab.events(LinkDown).empty());
}

TEST_CASE("after LIDs are swapped no port takes another's counts") {
  const Mode mode = GENERATE(Mode::Profile, Mode::Health);
  const bool switches = GENERATE(false, true);
  Lab lab({.wear = {.old_traffic = true}});
  lab.settings.run.mode = mode;
  const PortKey one = switches ? lab.far_end(lab.host(3)) : lab.host(3);
  const PortKey other = switches ? lab.far_end(lab.host(9)) : lab.host(9);
  lab.fabric.add(other, Counter::SymbolErrors, 40);
  lab.record(3);
  lab.fabric.swap_lids(one, other);
  CHECK(lab.record(3).stats.ports_read == lab.ports().size());
  CHECK(lab.stored(one, Counter::SymbolErrors) == 0);
  CHECK(lab.events(Cleared).empty());
  CHECK(lab.events(LidChanged).size() == 2);
  if (mode == Mode::Profile) CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("a swap in which no counter decreases is caught by the far ends") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}},
          sim::fat_tree(8, 2));
  const PortKey one = lab.host(20), other = lab.host(25);
  const auto send = [&](PortKey from, uint64_t words) {
    lab.fabric.add(from, Counter::XmitBytes, words);
    lab.fabric.add(lab.far_end(from), Counter::RcvBytes, words);
  };
  lab.record(2);
  send(one, 100'000'000);
  send(other, 300'000'000);
  lab.fabric.swap_lids(one, other);
  lab.record(3);
  CHECK(lab.samples(one).at(1).deltas[Counter::XmitBytes] == 100'000'000);
  CHECK(lab.events(Cleared).empty());
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("a swap between look-alikes puts no count on the wrong port") {
  const auto hardware = GENERATE(Hardware::Modern, Hardware::Legacy);
  Lab lab({.hardware = hardware, .traffic = {.workload = sim::Workload::Silent}},
          sim::fat_tree(8, 2));
  const PortKey one = lab.host(20), other = lab.host(25);
  lab.record(2);
  lab.fabric.add(one, Counter::XmitPackets, 10);
  lab.fabric.add(other, Counter::XmitPackets, 30);
  lab.fabric.swap_lids(one, other);
  lab.record(30);
  CHECK(lab.stored(one, Counter::XmitPackets) == 10);
  CHECK(lab.stored(other, Counter::XmitPackets) == 30);
  CHECK(lab.events(Cleared).empty());
}

TEST_CASE("errors go on the right port even when too many devices look alike to confirm all") {
  Lab lab({.hardware = Hardware::Modern, .traffic = {.workload = sim::Workload::Silent}},
          sim::fat_tree(8, 8));
  const size_t first = GENERATE(10, 40, 70, 100);
  const PortKey one = lab.host(first), other = lab.host(first + 9);
  lab.record(2);
  for (const PortKey port : lab.ports()) lab.fabric.add(port, Counter::XmitPackets, 1);
  lab.fabric.add(other, Counter::SymbolErrors, 490);
  lab.fabric.swap_lids(one, other);
  lab.record(5);
  CHECK(lab.stored(one, Counter::SymbolErrors) == 0);
  CHECK(lab.stored(other, Counter::SymbolErrors) == 490);
}

TEST_CASE("devices are confirmed only if they could be mistaken, and only so many a second") {
  const bool worn = GENERATE(false, true);
  Lab lab({.traffic = {.workload = sim::Workload::Idle}, .wear = {.old_traffic = worn}},
          sim::fat_tree(8, 8));
  lab.sweep.routes = false;
  lab.record(3);
  const uint64_t before = lab.fabric.requests().lid_routed_smps;
  CHECK(lab.record().stats.ports_read == lab.ports().size());
  const uint64_t audited = 2;
  CHECK(lab.fabric.requests().lid_routed_smps - before == audited + (worn ? 0 : 64));
}

TEST_CASE("when another subnet manager takes over, every device is confirmed in that sweep") {
  Lab lab({.traffic = {.workload = sim::Workload::Silent}}, sim::fat_tree(8, 2));
  lab.record(2);
  const Lid lid = lab.lid(lab.host(20));
  lab.fabric.swap_lids(lab.host(20), lab.host(25));
  lab.fabric.stop_manager(lab.host(0));
  lab.fabric.start_manager(lab.host(6));
  lab.record();
  CHECK(lab.lid(lab.host(25)) == lid);
}

TEST_CASE("what a port counts while its link is another shard's is left to that shard") {
  const bool restart = GENERATE(false, true);
  Lab lab({.traffic = {.workload = sim::Workload::Silent}});
  const Shard shard = lab.settings.run.shard = {1, 2};
  const auto is_ours = [&](PortKey end) {
    return sweep::is_in_shard(end, *lab.topology.port(end), shard);
  };
  // A switch's port is the lower end of a host's link, so it decides the shard.
  size_t here = 1, there = 1;
  while (!is_ours(lab.host(here))) ++here;
  while (is_ours(lab.host(there))) ++there;
  const PortKey host = lab.host(here);
  const auto count_on = [&](PortKey switch_port, uint64_t errors) {
    lab.fabric.recable(host, switch_port);
    restart ? lab.crash() : lab.run().rescan();
    lab.record(3);
    lab.fabric.add(host, Counter::SymbolErrors, errors);
    lab.record(3);
  };
  count_on(lab.far_end(host), 1);
  count_on(lab.far_end(lab.host(there)), 10);
  count_on(lab.far_end(host), 100);
  CHECK(lab.stored(host, Counter::SymbolErrors) == 101);
}

TEST_CASE("a swap that no counter gives away is found by the audit") {
  Lab lab({.traffic = {.workload = sim::Workload::Silent}});
  lab.record(2);
  const Lid lid = lab.lid(lab.host(3));
  lab.fabric.swap_lids(lab.host(3), lab.host(9));
  lab.record(lab.topology.nodes().size() / 2 + 2);
  CHECK(lab.lid(lab.host(9)) == lid);
}

TEST_CASE("a device that moves to an unused LID is followed") {
  Lab lab;
  lab.record(2);
  const Lid moved = lab.fabric.move_lid(lab.host(5));
  lab.record(4);
  CHECK(lab.lid(lab.host(5)) == moved);
  CHECK(lab.inexact_counts() == kNoFaults);
}

TEST_CASE("adapters and chosen nodes can be left out") {
  Lab lab;
  SECTION("adapters") { lab.settings.adapters = false; }
  SECTION("by name") { lab.settings.exclude = {"node0000[2-3]", "absent"}; }
  lab.record(3);
  CHECK(lab.fabric.requests(lab.host(2).node).perf_mgt == 0);
  CHECK(lab.samples(lab.far_end(lab.host(2))).size() == 2);
  CHECK(lab.samples(lab.host(3)).empty() == !lab.settings.adapters);
}

TEST_CASE("shards share the ports evenly, each with both ends of its links") {
  std::multiset<PortKey> seen;
  for (unsigned number = 1; number <= 3; ++number) {
    Lab lab({}, sim::fat_tree(8, 8));
    lab.settings.run.shard = {number, 3};
    const sweep::Result result = lab.record();
    CHECK(result.readings.size() == Approx(256).margin(40));
    for (size_t i = 0; i < result.readings.size(); ++i) {
      seen.insert(result.readings[i].port);
      REQUIRE(lab.far_end(result.readings[i].port) == result.readings[i ^ 1].port);
    }
  }
  CHECK(seen.size() == 768);
  CHECK(std::set(seen.begin(), seen.end()).size() == 768);
}

TEST_CASE("any switch that dies is gone within two sweeps, even one on the way to its neighbours") {
  const size_t dead = GENERATE(range(1, 80, 3));
  Lab lab({.traffic = {.workload = sim::Workload::Idle}}, sim::fat_tree(8, 8));
  lab.settings.run.interval = 10s;
  lab.record(2);
  lab.fabric.power_off(lab.switch_node(dead));
  INFO("switch " << dead);
  CHECK_FALSE(lab.record(2).topology->node(lab.switch_node(dead))->present);
}
