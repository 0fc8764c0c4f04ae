#include "perfmgr/analysis/paths.h"

#include "tests/analysis/small_fabric.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis::test {
namespace {

struct Routed {
  SmallFabric fabric;
  LinkGraph graph{fabric.topology};
  Paths paths{graph, small_routing()};

  LinkId id(PortKey port) const { return *graph.find(port); }
  std::vector<LinkId> hosts(std::initializer_list<int> numbers) const {
    std::vector<LinkId> links;
    for (const int host : numbers) links.push_back(id(from_host(host)));
    return links;
  }
  RoutingMode detect(const Film& film) const {
    return detect_routing(paths, fabric.frame(graph, 0, film));
  }
};

TEST_CASE_METHOD(Routed, "paths follow the tables, or else every shortest way") {
  const auto job = hosts({0, 2, 5});
  auto counts = paths.pairs(job);
  CHECK(counts[id(uplink(0, 0))] == 0);
  CHECK(counts[id(uplink(0, 1))] == 2);
  CHECK(counts[id(downlink(0, 0))] == 2);
  CHECK(counts[id(downlink(0, 2))] == 0);
  CHECK(counts[id(from_host(0))] == 2);
  CHECK(counts[id(to_host(5))] == 2);
  CHECK(paths.next(graph[job[0]].to, job[2]) == id(uplink(0, 1)));

  paths.assume(RoutingMode::Adaptive);
  counts = paths.pairs(job);
  CHECK(counts[id(uplink(0, 0))] == 1);
  CHECK(counts[id(downlink(1, 1))] == 1);
  CHECK(counts[id(downlink(0, 2))] == 0);
  CHECK(counts == Paths(graph).pairs(job));
}

TEST_CASE_METHOD(Routed, "paths pass a switch whose table is unknown by every shortest way") {
  const Routing all = small_routing();
  const Paths partial(graph, Routing([&](Guid node) -> std::optional<ForwardingTable> {
                        if (node == uplink(0, 0).node) return {};
                        return *all.table(node);
                      }));
  CHECK(partial.mode() == RoutingMode::Static);
  const auto counts = partial.pairs(hosts({0, 5}));
  CHECK(counts[id(downlink(0, 1))] == 0.5F);
  CHECK(counts[id(downlink(0, 0))] == 1);
  const Routing none([](Guid) { return std::optional<ForwardingTable>(); });
  CHECK(Paths(graph, none).mode() == RoutingMode::NoTables);
}

TEST_CASE_METHOD(Routed, "paths end at a loop in the tables") {
  const Routing all = small_routing();
  const Paths looping(graph, Routing([&](Guid node) {
                        ForwardingTable table = *all.table(node);
                        if (node == downlink(1, 0).node) table.ports[0x105] = downlink(1, 0).number;
                        return std::optional(table);
                      }));
  CHECK(looping.pairs(hosts({0, 5}))[id(downlink(1, 1))] == 0);
}

TEST_CASE_METHOD(Routed, "paths give the ports by which a link's traffic goes on") {
  const auto ports = paths.onward_ports(id(uplink(0, 1)));
  CHECK(ports.count() == 3);
  CHECK(!ports[downlink(1, 0).number]);
  paths.assume(RoutingMode::Adaptive);
  CHECK(paths.onward_ports(id(uplink(0, 1))).all());
}

TEST_CASE_METHOD(Routed, "paths are told to be adaptive from one leaf's ports alone") {
  fabric.recorded = [](PortKey port) { return port.node == to_host(5).node; };
  CHECK(detect([](int, Picture& p) {
          for (const int spine : {0, 1}) p.flow(0, 5, 0.2, spine);
        }) == RoutingMode::Adaptive);
  CHECK(detect([](int, Picture& p) {
          p.flow(5, 0, 0.4);
          p.flow(0, 5, 0.4, 1);
        }) == RoutingMode::Static);
}

TEST_CASE_METHOD(Routed, "paths name the users of a link") {
  const auto job = hosts({0, 4, 5, 8});
  LinkUsers users = paths.users(id(downlink(1, 1)), job, job);
  CHECK(users.senders == hosts({0, 8}));
  CHECK(users.receivers == hosts({5}));
  CHECK(paths.users(id(downlink(1, 0)), job, job).senders.empty());
  users = paths.users(id(to_host(8)), job, job);
  CHECK(users.senders == hosts({0, 4, 5}));
  CHECK(users.receivers == hosts({8}));
  CHECK(paths.users(id(to_host(9)), job, job).senders.empty());
}

TEST_CASE_METHOD(Routed, "paths are told from the counters to be static or adaptive") {
  CHECK(detect([](int, Picture& p) { p.flow(0, 5, 0.4, 1); }) == RoutingMode::Static);
  CHECK(detect([](int, Picture& p) {
          for (const int spine : {0, 1}) p.flow(0, 5, 0.2, spine);
        }) == RoutingMode::Adaptive);
  // Either kind of routing would have put one of these on each spine.
  CHECK(detect([](int, Picture& p) {
          for (const int spine : {0, 1}) p.flow(spine, 4 + spine, 0.2, spine);
        }) == RoutingMode::Unclear);
  CHECK(detect([](int, Picture&) {}) == RoutingMode::Unclear);
}

TEST_CASE("a sample of many receivers tells static routing from adaptive") {
  constexpr uint8_t kLeaves = 100, kHosts = 16, kSpines = 2;
  const auto leaf = [](int number) { return Guid(0x100 + number); };
  const auto spine = [](int number) { return Guid(0x10 + number); };
  Topology topology;
  const auto join = [&](PortKey one, PortKey other, Lid lid = {}) {
    for (const auto& [near, far] : {std::pair(one, other), {other, one}}) {
      const NodeType type = raw(near.node) < 0x1000 ? NodeType::Switch : NodeType::Adapter;
      if (!topology.node(near.node)) topology.set_node({.guid = near.node, .type = type});
      topology.node(near.node)->set_port(
          {.number = near.number, .state = PortState::Active, .lid = lid, .far_end = far});
    }
  };
  // A host is reached by the spine of its LID's parity, and only the even ones receive.
  std::map<Guid, ForwardingTable> tables;
  for (uint8_t l = 0; l < kLeaves; ++l) {
    for (uint8_t s = 0; s < kSpines; ++s) {
      join({leaf(l), uint8_t(kHosts * 2 + 1 + s)}, {spine(s), uint8_t(l + 1)});
    }
    for (uint8_t h = 0; h < 2 * kHosts; ++h) {
      const int lid = 2 + 2 * kHosts * l + h;
      join({Guid(0x1000 + lid), 1}, {leaf(l), uint8_t(h + 1)}, Lid(lid));
      const auto route = [&](Guid node, int port) {
        tables[node].ports.resize(lid + 1, kNoRoute);
        tables[node].ports[lid] = port;
      };
      for (int s = 0; s < kSpines; ++s) route(spine(s), l + 1);
      for (int from = 0; from < kLeaves; ++from) {
        route(leaf(from), from == l ? h + 1 : kHosts * 2 + 1 + lid % kSpines);
      }
    }
  }
  const LinkGraph graph(topology);
  const bool adaptive = GENERATE(false, true);
  Frame frame{{}, std::vector<Load>(graph.size())};
  for (const LinkId id : graph.all()) {
    const Link& link = graph[id];
    const bool by_first = link.port.node == spine(0) || graph.far_end(id).node == spine(0);
    const float share = link.from_host || link.to_host ? float(raw(link.lid) % 2 == 0)
                        : adaptive                     ? kHosts / 2
                                                       : kHosts * by_first;
    frame.loads[id] = {.bytes = 1e9F * share, .utilisation = 0.04F * share};
  }
  const Paths paths(graph, Routing([&](Guid node) { return tables.at(node); }));
  CHECK(detect_routing(paths, frame) == (adaptive ? RoutingMode::Adaptive : RoutingMode::Static));
}

TEST_CASE("management packets on an idle fabric's slow link are not adaptive routing") {
  SmallFabric fabric;
  fabric.narrow(uplink(0, 0));
  const LinkGraph graph(fabric.topology);
  const Film film = [](int, Picture& p) { p.sent[uplink(0, 0)] = 0.0008; };
  CHECK(detect_routing(Paths(graph, small_routing()), fabric.frame(graph, 0, film)) ==
        RoutingMode::Unclear);
}

}  // namespace
}  // namespace perfmgr::analysis::test
