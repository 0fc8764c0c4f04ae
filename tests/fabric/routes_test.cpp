#include <map>
#include <random>
#include <set>

#include "fabric/route_survey.h"
#include "tests/support/catch.h"

namespace perfmgr {
namespace {

// Switches in a ring, with GUIDs from 1. Port 1 leads to the next and port 2 to the one before, and
// routes go the shorter way. Adapters have GUIDs from 101 and are on ports 3 and up.
struct Ring {
  Topology topology;
  std::map<Guid, ForwardingTable> tables;
  std::vector<PortKey> adapters;

  Ring(unsigned switches, unsigned adapters_each, uint8_t lmc = 0) {
    for (uint64_t i = 1; i <= switches; ++i) {
      topology.set_node({.guid = Guid{i}, .type = NodeType::Switch});
      tables[Guid{i}].ports.assign((switches * adapters_each + 1) << lmc, kNoRoute);
    }
    for (uint64_t i = 0; i < switches; ++i) {
      cable({Guid{i + 1}, 1}, {Guid{(i + 1) % switches + 1}, 2});
      for (unsigned port = 3; port < 3 + adapters_each; ++port) {
        const PortKey adapter = adapters.emplace_back(PortKey{Guid{101 + adapters.size()}, 1});
        topology.set_node({.guid = adapter.node});
        cable(adapter, {Guid{i + 1}, uint8_t(port)});
        topology.port(adapter)->lid = Lid(adapters.size() << lmc);
        topology.port(adapter)->lmc = lmc;
        for (uint64_t other = 0; other < switches; ++other) {
          const uint64_t ahead = (i + switches - other) % switches;
          const uint8_t exit = ahead == 0 ? port : 2 * ahead <= switches ? 1 : 2;
          std::fill_n(&tables[Guid{other + 1}].ports[adapters.size() << lmc], 1 << lmc, exit);
        }
      }
    }
  }
  void cable(PortKey one, PortKey other) {
    for (const auto& [near, far] : {std::pair(one, other), std::pair(other, one)}) {
      topology.node(near.node)->set_port(
          {.number = near.number, .state = PortState::Active, .far_end = far});
    }
  }
  Routing routing() const {
    return Routing([this](Guid node) {
      return tables.contains(node) ? std::optional(tables.at(node)) : std::nullopt;
    });
  }
  Route trace(size_t adapter, unsigned lid) const {
    return trace_route(topology, routing(), adapters[adapter], Lid(lid));
  }
};

TEST_CASE("a route lists the ports that a packet leaves by, and says how it ends") {
  Ring ring(5, 1);
  const std::vector<PortKey> exits{{Guid{101}, 1}, {Guid{1}, 1}, {Guid{2}, 1}, {Guid{3}, 3}};
  CHECK(ring.trace(0, 3).exits == exits);
  CHECK(ring.trace(0, 3).end == RouteEnd::Arrived);
  CHECK(ring.trace(0, 1).exits.empty());
  const auto with_exit = [&](uint8_t port) {
    ring.tables[Guid{2}].ports[3] = port;
    return ring.trace(0, 3).end;
  };
  CHECK(with_exit(kNoRoute) == RouteEnd::NoEntry);
  CHECK(with_exit(0) == RouteEnd::Misdelivered);
  CHECK(with_exit(3) == RouteEnd::Misdelivered);
  CHECK(with_exit(2) == RouteEnd::Loop);
  CHECK(with_exit(9) == RouteEnd::LinkDown);
  ring.topology.port({Guid{3}, 2})->state = PortState::Armed;
  CHECK(with_exit(1) == RouteEnd::LinkDown);
  ring.tables.erase(Guid{2});
  CHECK(ring.trace(0, 3).end == RouteEnd::TableUnknown);
  CHECK(ring.trace(0, 3).last == Guid{2});
}

TEST_CASE("a loop is one fault, wherever it is entered") {
  Ring ring(5, 2);
  CHECK(survey_routes(ring.topology, ring.routing()).faults.empty());
  ring.tables[Guid{2}].ports[5] = 2;
  const RouteSurvey survey = survey_routes(ring.topology, ring.routing());
  REQUIRE(survey.faults.size() == 1);
  const RouteFault& fault = survey.faults[0];
  CHECK(fault.cause == RouteEnd::Loop);
  CHECK(fault.place == PortKey{Guid{1}, 0});
  CHECK(fault.pairs.count == 4);
  CHECK(flagged(survey.endpoints, fault.pairs.destinations) == std::vector{ring.adapters[4]});
  CHECK(survey.pairs == 90);
}

TEST_CASE("a survey of damaged tables agrees with tracing every pair") {
  const unsigned seed = GENERATE(range(0U, 200U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const unsigned switches = 3 + random() % 4;
  Ring ring(switches, 1 + random() % 3, random() % 3);
  const auto any_switch = [&] { return Guid{1 + random() % switches}; };
  for (unsigned left = random() % 12; left > 0; --left) {
    std::vector<uint8_t>& ports = ring.tables[any_switch()].ports;
    ports[random() % ports.size()] = random() % 8 - 1;
  }
  if (random() % 3 == 0) ring.tables.erase(any_switch());
  if (random() % 3 == 0) ring.topology.port({any_switch(), 1})->state = PortState::Init;
  const PortKey watched{any_switch(), uint8_t(1 + random() % 3)};

  uint64_t broken = 0, unknown = 0, users = 0;
  std::map<RouteEnd, std::set<PortKey>> sources;
  std::set<PortKey> senders, receivers;
  std::map<PortKey, uint64_t> paths;
  for (size_t from = 0; from < ring.adapters.size(); ++from) {
    for (const PortKey to : ring.adapters) {
      if (to == ring.adapters[from]) continue;
      bool fails = false, unsure = false, uses = false;
      const Port& port = *ring.topology.port(to);
      for (unsigned offset = 0; offset < 1U << port.lmc; ++offset) {
        const Route route = ring.trace(from, raw(port.lid) + offset);
        for (const PortKey exit : route.exits) ++paths[exit];
        uses |= std::ranges::count(route.exits, watched) > 0;
        unsure |= route.end == RouteEnd::TableUnknown;
        if (route.end == RouteEnd::TableUnknown || route.end == RouteEnd::Arrived) continue;
        fails = true;
        sources[route.end].insert(ring.adapters[from]);
      }
      broken += fails;
      unknown += unsure && !fails;
      users += uses;
      if (uses) senders.insert(ring.adapters[from]), receivers.insert(to);
    }
  }

  const RouteSurvey survey = survey_routes(ring.topology, ring.routing());
  CHECK(survey.broken_pairs == broken);
  CHECK(survey.unknown_pairs == unknown);
  std::map<RouteEnd, std::set<PortKey>> found;
  for (const RouteFault& fault : survey.faults) {
    const PairSet& pairs = fault.pairs;
    for (const PortKey port : flagged(survey.endpoints, pairs.sources)) {
      found[fault.cause].insert(port);
    }
    CHECK(trace_route(ring.topology, ring.routing(), pairs.example_source, pairs.example_lid).end ==
          fault.cause);
  }
  CHECK(found == sources);
  if (!sources.contains(RouteEnd::Loop)) {
    CHECK((survey.ports.contains(watched) ? survey.ports.at(watched).paths : 0) == paths[watched]);
  }
  const PortUsers over = find_port_users(ring.topology, ring.routing(), watched);
  if (watched.number == 3 && over.pairs.count > users) {
    CHECK(ring.tables.size() < switches);
    CHECK(over.pairs.count == ring.adapters.size() - 1);
    return;
  }
  CHECK(over.pairs.count == users);
  CHECK(flagged(over.endpoints, over.pairs.sources) == std::vector(senders.begin(), senders.end()));
  CHECK(flagged(over.endpoints, over.pairs.destinations) ==
        std::vector(receivers.begin(), receivers.end()));
}

}  // namespace
}  // namespace perfmgr
