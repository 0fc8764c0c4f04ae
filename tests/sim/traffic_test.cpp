#include <map>
#include <set>

#include "fabric/load.h"
#include "perfmgr/sim/scenario.h"
#include "perfmgr/sim/story.h"
#include "tests/sim/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::sim {
namespace {

using enum Counter;

// Hosts 0 to 3 share a leaf, and destinations that are 4 apart share a leaf's uplink.
struct Cluster : Bench {
  explicit Cluster(Routing routing = Routing::Static, Topology layout = fat_tree(8, 4))
      : Bench({.traffic = {.workload = Workload::Silent, .routing = routing}}, std::move(layout)) {}

  void start(const std::string& name, Pattern pattern, const std::vector<size_t>& numbers,
             double intensity = 0.8) {
    Job job{.name = name, .pattern = pattern, .intensity = intensity, .noise = 0};
    for (const size_t number : numbers) job.hosts.push_back(hosts.at(number));
    fabric.start(job);
  }
  // Both since the start, and by the product's own arithmetic.
  double utilisation(PortKey port) {
    return double(fabric.totals(port)[XmitBytes] * kBytesPerWord) / elapsed() /
           fabric.rate(port).data_bytes_per_second();
  }
  double stall(PortKey port) {
    const StallScale scale = stall_scale(*topology.node(port.node), *topology.port(port));
    return double(fabric.totals(port)[XmitWait]) * scale.seconds / elapsed();
  }
  double elapsed() const { return seconds_in(clock.wall() - kStart); }
};

auto about(double value) { return Approx(value).margin(0.05); }

TEST_CASE("the job mix conserves traffic and keeps within every line") {
  const Routing routing = GENERATE(Routing::Static, Routing::Adaptive);
  Bench bench({.traffic = {.routing = routing, .load = 4}});
  std::map<PortKey, Counts> before;
  double busiest = 0;
  for (int round = 0; round < 60; ++round) {
    bench.wait(1300ms);
    for (const Node& node : bench.topology.nodes()) {
      double surplus = 0;
      for (const Port& port : node.ports) {
        const PortKey key{node.guid, port.number};
        const Counts now = bench.fabric.totals(key);
        const auto share = [&](Counter counter, double bytes) {
          return double(now[counter] - before[key][counter]) * bytes / 1.3 / 25e9;
        };
        busiest = std::max(busiest, share(XmitBytes, 4) + share(XmitWait, 8));
        surplus += share(RcvBytes, 4) - share(XmitBytes, 4);
        if (now[XmitBytes] != bench.fabric.totals(*port.far_end)[RcvBytes]) FAIL("ends disagree");
        before[key] = now;
      }
      if (node.is_switch() && std::abs(surplus) > 1e-4) FAIL("a switch made or lost traffic");
    }
  }
  CHECK(busiest > 0.9);
  CHECK(busiest <= 1);
}

TEST_CASE("an incast stalls the links before its root, and a victim that shares one") {
  Cluster cluster;
  cluster.start("incast", Pattern::Incast, {8, 0, 9, 10, 11});
  cluster.start("victim", Pattern::Pairs, {1, 12});
  cluster.start("bystander", Pattern::Pairs, {2, 13});
  cluster.wait(10s);
  const PortKey root = cluster.far_end(cluster.host(8));
  CHECK(cluster.fabric.bottlenecks().at(0).port == root);
  CHECK(cluster.utilisation(root) > 0.9);
  CHECK(cluster.stall(root) < 0.08);
  const auto way = cluster.fabric.route(cluster.host(0), cluster.host(8));
  CHECK(cluster.stall(way.at(2)) == about(0.75));
  CHECK(cluster.stall(way.at(1)) == about(0.5));
  CHECK(cluster.stall(cluster.host(1)) == about(0.75));
  CHECK(cluster.utilisation(cluster.host(1)) == about(0.25));
  CHECK(cluster.fabric.outcome("victim").delays.at(0).bottleneck == root);
  CHECK(cluster.fabric.outcome("victim").delays.at(0).own_seconds == 0);
  CHECK(cluster.fabric.outcome("incast").delays.at(0).own_seconds == about(7).margin(0.5));
  CHECK(cluster.fabric.outcome("bystander").lost_share() == 0);
}

TEST_CASE("a host that drains slowly stalls its own link, in the ticks of the ASIC") {
  const auto [device_id, tick] = GENERATE(std::pair(0xD2F0, 7U), std::pair(0xCB20, 31U));
  Topology topology = fat_tree(8, 4);
  for (Node& node : topology.nodes()) {
    if (node.is_switch()) node.device_id = device_id;
  }
  Cluster cluster(Routing::Static, topology);
  cluster.fabric.set_drain(cluster.host(8), 0.2);
  cluster.start("job", Pattern::Pairs, {0, 8});
  cluster.wait(10s);
  const PortKey root = cluster.far_end(cluster.host(8));
  CHECK(cluster.utilisation(root) == about(0.2));
  CHECK(cluster.stall(root) == about(0.8));
  CHECK(cluster.get(root, IB_GSI_PORT_SAMPLES_CONTROL).field(IB_PSC_TICK_F) == tick);
}

TEST_CASE("one narrow link slows a whole ring, unless routing is adaptive") {
  const Routing routing = GENERATE(Routing::Static, Routing::Adaptive);
  Cluster cluster(routing);
  cluster.fabric.set_rate(cluster.fabric.route(cluster.host(3), cluster.host(4)).at(1),
                          {1, Speed::HDR});
  cluster.start("ring", Pattern::Ring, {0, 1, 2, 3, 4, 5, 6, 7}, 0.9);
  cluster.wait(20s);
  for (size_t host = 0; host < 8; ++host) {
    CHECK(cluster.utilisation(cluster.host(host)) ==
          about(routing == Routing::Static ? 0.25 : 0.9));
  }
  CHECK(cluster.stall(cluster.host(3)) == about(routing == Routing::Static ? 0.75 : 0.04));
  CHECK(cluster.stall(cluster.host(1)) == about(0));
}

TEST_CASE("a ring with one slower adapter is sized to it, and loses no time") {
  Cluster cluster;
  cluster.fabric.configure_rate(cluster.host(2), {4, Speed::EDR});
  cluster.start("ring", Pattern::Ring, {0, 1, 2, 3});
  cluster.wait(10s);
  CHECK(cluster.utilisation(cluster.host(0)) == about(0.4));
  CHECK(cluster.fabric.outcome("ring").lost_share() == 0);
}

TEST_CASE("flows collide under static routing or a bad table, and spread otherwise") {
  const auto lost = [](Routing routing, bool favoured) {
    Cluster cluster(routing);
    cluster.fabric.set_favoured({cluster.far_end(cluster.host(0)).node, 6}, favoured);
    cluster.start("pairs", Pattern::Pairs, {0, 1, 4, 8});
    cluster.wait(10s);
    return cluster.fabric.outcome("pairs").lost_share();
  };
  CHECK(lost(Routing::Static, false) == about(0.4));
  CHECK(lost(Routing::Adaptive, false) == 0);
  CHECK(lost(Routing::Adaptive, true) == about(0.4));
}

TEST_CASE("traffic goes round a dead link") {
  Cluster cluster;
  cluster.start("job", Pattern::Pairs, {0, 20});
  const PortKey uplink = cluster.fabric.route(cluster.host(0), cluster.host(20)).at(1);
  cluster.wait(10s);
  cluster.fabric.link_down(uplink);
  cluster.wait(10s);
  CHECK(cluster.utilisation(uplink) == about(0.4));
  CHECK(cluster.utilisation(cluster.far_end(cluster.host(20))) == about(0.8));
}

TEST_CASE("bit errors come at their rate, and echo down the path of the traffic") {
  Cluster cluster;
  cluster.start("job", Pattern::Pairs, {0, 20});
  const auto way = cluster.fabric.route(cluster.host(0), cluster.host(20));
  const PortKey receiver = cluster.far_end(way.at(1));
  cluster.fabric.set_bit_error_rate(receiver, 1e-10);
  cluster.wait(100s);
  cluster.fabric.set_bit_error_rate(receiver, 0);
  cluster.wait(100s);
  const Counts counts = cluster.fabric.totals(receiver);
  CHECK(double(counts[SymbolErrors]) == Approx(1e-10 * 212.5e9 * 100).epsilon(0.1));
  CHECK(double(cluster.fabric.total(receiver, FecUncorrectableBlocks)) ==
        Approx(counts[SymbolErrors]).epsilon(0.1));
  CHECK(counts[RcvErrors] > counts[SymbolErrors] / 2);
  CHECK(cluster.fabric.totals(cluster.host(20))[RcvRemotePhysicalErrors] == counts[RcvErrors]);
  CHECK(cluster.fabric.totals(way.at(1))[SymbolErrors] == 0);
}

TEST_CASE("a link that retransmits has uncorrectable blocks and no symbol errors") {
  Cluster cluster;
  cluster.fabric.set_retransmission_rate(cluster.host(3), 1e-10);
  cluster.wait(100s);
  CHECK(double(cluster.fabric.total(cluster.host(3), FecUncorrectableBlocks)) ==
        Approx(1e-10 * 212.5e9 * 100).epsilon(0.1));
  CHECK(cluster.fabric.total(cluster.host(3), SymbolErrors) == 0);
}

TEST_CASE("congestion loses counter queries on its way alone, and no SMPs") {
  Cluster cluster;
  cluster.fabric.set_faults({.congestion_loss = 2});
  cluster.fabric.set_drain(cluster.host(8), 0.1);
  cluster.start("job", Pattern::Pairs, {9, 8});
  cluster.wait(1s);
  CHECK(cluster.get(cluster.host(8)).timed_out);
  CHECK_FALSE(cluster.smp(cluster.host(8), IB_ATTR_NODE_INFO).timed_out);
  CHECK_FALSE(cluster.get(cluster.host(10)).timed_out);
}

TEST_CASE("in the story the job takes twice as long, because of a cable that stays bad") {
  const Topology topology = fat_tree(8, 8);
  const Story story = make_story(topology, {kStart, kStart + 2h}).value();
  Bench bench(demo_settings(story), topology);
  play(story, bench.fabric);
  bench.wait(2h);
  CHECK(bench.fabric.outcome("good run").lost_share() < 0.01);
  CHECK(bench.fabric.outcome("slow run").lost_share() == about(0.5));
  CHECK(bench.fabric.outcome("slow run").delays.at(0).bottleneck == story.cable);
  CHECK(bench.fabric.scan().port(story.cable)->rate.lanes == 1);
  CHECK(bench.get(story.hosts.at(0).rails.at(0)).field(IB_PC_XMT_WAIT_F) == UINT32_MAX);
  const uint64_t errors = bench.fabric.total(story.cable_far_end, SymbolErrors);
  bench.wait(10s);
  CHECK(bench.fabric.total(story.cable_far_end, SymbolErrors) > errors);
  CHECK_FALSE(make_story(fat_tree(2, 1), {kStart, kStart + 2h}));
}

TEST_CASE("scenarios cover every cause and kind, and play out as labelled") {
  const Topology topology = fat_tree(8, 4);
  std::set<Cause> causes;
  std::set<RootKind> kinds;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    INFO("seed " << seed);
    const Scenario scenario = make_scenario(topology, seed, kStart);
    causes.insert(scenario.cause);
    for (const PlantedRoot& root : scenario.roots) kinds.insert(root.kind);
    Bench bench(scenario.settings, topology);
    play(scenario, bench.fabric);
    while (bench.clock.wall() < scenario.period.until) bench.wait(2500ms);
    const double lost = bench.fabric.outcome(scenario.jobs.front().name).lost_share();
    CHECK(lost == scenario.lost_share);
    CHECK((scenario.cause == Cause::Nothing ? lost < 0.02 : lost >= 0.1));
    if (scenario.roots.empty()) continue;
    const PortKey worst = bench.fabric.bottlenecks().at(0).port;
    CHECK((scenario.roots.front().is(worst) || scenario.roots.back().is(worst)));
  }
  CHECK(causes.size() == 4);
  CHECK(kinds.size() == 5);
}

}  // namespace
}  // namespace perfmgr::sim
