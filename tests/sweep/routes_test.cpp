#include "perfmgr/health/wording.h"
#include "storage/routing.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/route_coverage_table.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

namespace perfmgr::test {
namespace {

constexpr uint16_t kForwardingTable = 0x19;

// Of 94 blocks.
Topology with_long_tables(Topology topology) {
  topology.nodes()[3].ports[0].lid = Lid{6000};
  return topology;
}

// 128 hosts and 80 switches, whose tables have four blocks.
class RoutedLab : public Lab {
 public:
  explicit RoutedLab(Topology cabling = sim::fat_tree(8, 8))
      : Lab({.traffic = {.workload = sim::Workload::Silent}, .audit = false}, std::move(cabling)) {
    settings.run = {.mode = Mode::Health, .interval = 5s, .simulated = true};
    fabric.on_request([this](const mad::Mad& request, const mad::Address&) {
      const mad::Question question = mad::question_of(request);
      if (mad::is_smp(question.mad_class) && question.attribute == kForwardingTable) {
        asked.push_back(clock.wall());
      }
    });
  }

  void pass(Milliseconds time) { run().record_until(clock.wall() + time); }
  storage::Database& database() { return run().store().database(); }
  std::optional<storage::RouteCoverage> coverage() {
    return storage::read_route_coverage(database(), clock.wall());
  }
  int64_t rows() { return *database().integer("SELECT count(*) FROM forwarding"); }
  PortKey uplink(size_t n) { return fabric.route(host(n), host(127))[1]; }

  // Between some hundreds of pairs of hosts.
  using Routes = std::vector<std::vector<PortKey>>;
  Routes true_routes() {
    return routes([&](PortKey from, PortKey to) { return fabric.route(from, to); });
  }
  Routes stored_routes(Time at) {
    const Routing routing = storage::read_routing(database(), at);
    const Topology then = stored_topology(at);
    return routes([&](PortKey from, PortKey to) {
      const Route route = trace_route(then, routing, from, then.port(to)->lid);
      return route.end == RouteEnd::Arrived ? route.exits : std::vector<PortKey>();
    });
  }
  bool knows_routes() { return stored_routes(clock.wall()) == true_routes(); }

  std::vector<Incident> incidents() { return storage::open_incidents(database()); }
  std::vector<Rule> rules_ever() {
    std::vector<Rule> rules;
    for (const Incident& open : incidents()) rules.push_back(open.rule());
    for (const Incident& past : storage::past_incidents(database(), Period::everything(), 100)) {
      rules.push_back(past.rule());
    }
    std::ranges::sort(rules);
    return rules;
  }

  std::vector<Time> asked;  // for a block of a table

 private:
  Routes routes(const std::function<std::vector<PortKey>(PortKey, PortKey)>& between) {
    Routes all;
    for (size_t from = 0; from < 128; from += 5) {
      for (size_t to = 0; to < 128; ++to) {
        if (to != from) all.push_back(between(host(from), host(to)));
      }
    }
    return all;
  }
};

TEST_CASE("the stored routes are those that traffic takes, before a link fails and after") {
  RoutedLab lab;
  const Time start = lab.clock.wall();
  lab.pass(20s);
  const auto before = lab.true_routes();
  CHECK(lab.stored_routes(start) == before);
  CHECK(lab.coverage()->known == 80);

  lab.fabric.link_down(lab.uplink(8));
  const Time failed = lab.record().stats.started;
  lab.asked.clear();
  CHECK(lab.coverage()->outdated);
  lab.pass(1min);
  CHECK(lab.asked.front() >= failed + 5s);
  CHECK(lab.true_routes() != before);
  CHECK(lab.stored_routes(failed + 1s) == lab.true_routes());
  CHECK(lab.stored_routes(failed - 1s) == before);
  CHECK(!lab.coverage()->outdated);
  const std::vector<Event> events = lab.events(EventKind::Rerouted);
  REQUIRE(events.size() == 1);
  CHECK(!events[0].subject);
  CHECK_THAT(events[0].detail, Catch::Matches("[0-9,]+ routes changed in [0-9]+ of 80 switches"));
}

TEST_CASE("a slow reroute that nothing announces is one event, and is never stored half done") {
  RoutedLab lab;
  lab.pass(GENERATE(0s, 20s, 27s));
  const bool during_first_reading = !lab.coverage();
  const auto before = lab.true_routes();
  const Time began = lab.clock.wall();
  lab.fabric.reroute(GENERATE(1s, 20s, 90s));
  lab.pass(6min);
  const auto after = lab.true_routes();
  CHECK(after != before);
  CHECK(lab.knows_routes());
  CHECK(lab.events(EventKind::Rerouted).size() == (during_first_reading ? 0 : 1));
  for (Time time = began; time < began + 5min && !during_first_reading; time += 10s) {
    const auto stored = lab.stored_routes(time);
    CHECK((stored == before || stored == after));
  }
  CHECK(lab.rules_ever().empty());
}

TEST_CASE("hosts that reboot cost few queries, no room and no event") {
  RoutedLab lab(with_long_tables(sim::fat_tree(8, 8)));
  lab.pass(30s);
  lab.asked.clear();
  lab.pass(5min);
  const size_t at_rest = std::exchange(lab.asked, {}).size();
  CHECK(at_rest <= 80 * 30);
  lab.fabric.reboot(lab.host(70).node, {.down_for = 2min});
  lab.pass(5min);
  CHECK(lab.asked.size() <= at_rest + 8 * 80);
  CHECK(lab.rows() == 80);
  CHECK(lab.events(EventKind::Rerouted).empty());
  CHECK(lab.rules_ever().empty());

  const Guid added = lab.fabric.add_adapter(lab.far_end(lab.host(9)), "new mlx5_0");
  lab.run().rescan();
  lab.pass(1min);
  const Route route = trace_route(*lab.run().store().topology(),
                                  storage::read_routing(lab.database(), lab.clock.wall()),
                                  lab.host(0), lab.lid({added, 1}));
  CHECK(route.end == RouteEnd::Arrived);
}

TEST_CASE("a host whose link flaps does not keep the routes from being read") {
  RoutedLab lab;
  lab.fabric.flap(lab.host(70), 100, 5s, 10s);
  lab.pass(12s);
  lab.fabric.reroute();
  lab.pass(3min);
  const Routing routing = storage::read_routing(lab.database(), lab.clock.wall());
  CHECK(trace_route(lab.topology, routing, lab.host(0), lab.lid(lab.host(127))).exits ==
        lab.fabric.route(lab.host(0), lab.host(127)));
}

TEST_CASE("a black hole or a loop is an incident until it is mended, across a restart") {
  RoutedLab lab;
  lab.pass(20s);
  const PortKey victim = lab.host(127);
  const std::vector<PortKey> route = lab.fabric.route(lab.host(8), victim);
  const bool loop = GENERATE(false, true);
  const PortKey back = lab.far_end(route[1]);
  lab.fabric.set_route(back.node, victim, loop ? back.number : kNoRoute);
  lab.pass(50s);
  CHECK(lab.incidents().empty());
  lab.pass(2min);
  REQUIRE(lab.incidents().size() == 1);
  const Incident incident = lab.incidents()[0];
  CHECK(incident.rule() == Rule::Unroutable);
  CHECK(incident.findings[0].related == std::vector{victim});
  CHECK(incident.findings[0].port == PortKey{loop ? route[1].node : back.node, 0});
  CHECK_THAT(health::evidence(incident, *lab.run().store().names()),
             Catch::Contains(loop ? "routing loop" : "no route") &&
                 Catch::Contains("1 host port cannot be reached from 16 others") &&
                 Catch::Contains("node00128"));

  lab.crash();
  lab.clock.sleep_until(lab.clock.now() + 10min);
  lab.pass(3min);
  REQUIRE(lab.incidents().size() == 1);
  CHECK(lab.incidents()[0].id == incident.id);
  lab.fabric.set_route(back.node, victim, {});
  lab.pass(2min);
  CHECK(lab.incidents().empty());
  CHECK(lab.rules_ever() == std::vector{Rule::Unroutable});
}

TEST_CASE("a black hole is not mended when its switch no longer gives its table") {
  RoutedLab lab;
  lab.pass(20s);
  const PortKey victim = lab.host(127);
  const Guid faulty = lab.far_end(lab.fabric.route(lab.host(8), victim)[1]).node;
  const auto is_open = [&] {
    return std::ranges::count(lab.incidents(), Rule::Unroutable, &Incident::rule) == 1;
  };
  lab.fabric.set_route(faulty, victim, kNoRoute);
  lab.pass(3min);
  REQUIRE(is_open());
  lab.fabric.set_faults(faulty, sim::ReplyFaults{.needs_m_key = true});
  lab.pass(10min);
  CHECK(is_open());
}

TEST_CASE("a black hole that is soon mended is no incident, though samples take long to come by") {
  RoutedLab lab(with_long_tables(sim::fat_tree(4, 4)));
  const Guid leaf = lab.far_end(lab.host(0)).node;
  lab.fabric.set_route(leaf, lab.host(15), kNoRoute);
  lab.pass(30s);
  REQUIRE(lab.coverage());
  lab.fabric.set_route(leaf, lab.host(15), {});
  lab.pass(4min);
  CHECK(lab.rules_ever().empty());
}

TEST_CASE("routes over a dead link are an incident of their own only under a live manager") {
  RoutedLab lab;
  lab.pass(20s);
  const bool has_manager = GENERATE(true, false);
  const PortKey uplink = lab.uplink(8);
  lab.fabric.set_route(uplink.node, lab.host(127), uplink.number);
  if (!has_manager) lab.fabric.stop_manager(lab.host(0));
  lab.fabric.link_down(uplink);
  lab.pass(4min);
  CHECK(lab.rules_ever() ==
        std::vector{Rule::LinkDown, has_manager ? Rule::Unroutable : Rule::NoManager});
}

TEST_CASE("routes over a cable that no scan has seen yet are no incident") {
  RoutedLab lab;
  const PortKey uplink = lab.uplink(8);
  lab.fabric.link_down(uplink);
  lab.pass(20s);
  lab.fabric.link_up(uplink);
  lab.pass(4min);
  CHECK(lab.rules_ever().empty());
  CHECK(lab.knows_routes());
}

TEST_CASE("an incident names all the hosts that are cut off, and not those that only miss them") {
  RoutedLab lab(sim::fat_tree(16, 16));
  std::set<PortKey> cut_off;
  const auto leaf_of = [&](size_t host) { return lab.far_end(lab.host(host)).node; };
  const auto withdraw = [&](size_t host) {
    lab.fabric.set_route(leaf_of(host), lab.host(host), kNoRoute);
    cut_off.insert(lab.host(host));
  };
  const bool of_leaf = GENERATE(false, true);
  if (of_leaf) {
    for (size_t n = 0; n < 1024; ++n) lab.fabric.set_route(leaf_of(64), lab.host(n), kNoRoute);
    for (size_t n = 64; n < 72; ++n) cut_off.insert(lab.host(n));
    withdraw(500);
  } else {
    for (size_t n = 100; n < 1000; n += 3) withdraw(n);
  }
  lab.pass(3min);
  REQUIRE(lab.incidents().size() == 1);
  const std::vector<PortKey> named = lab.incidents()[0].findings[0].related;
  CHECK(std::set(named.begin(), named.end()) == cut_off);
}

TEST_CASE("the routes that are withdrawn from a hung host or switch are no incident") {
  RoutedLab lab;
  lab.pass(20s);
  const bool of_switch = GENERATE(false, true);
  lab.fabric.set_hung(of_switch ? lab.far_end(lab.host(70)).node : lab.host(70).node, true);
  lab.pass(6min);
  CHECK(lab.rules_ever() == std::vector{of_switch ? Rule::SwitchSilent : Rule::AdapterSilent});
  CHECK(!lab.coverage()->outdated);
  CHECK(lab.coverage()->known == (of_switch ? 79 : 80));
  if (!of_switch) CHECK(lab.events(EventKind::Rerouted).empty());
}

TEST_CASE("hundreds of hosts that go off unseen, in another shard, are no fault of the routes") {
  RoutedLab lab(sim::fat_tree(16, 16));
  lab.settings.run.shard = {1, 2};
  lab.pass(40s);
  for (size_t n = 300; n < 1000; ++n) lab.fabric.power_off(lab.host(n).node);
  lab.pass(4min);
  CHECK(std::ranges::count(lab.rules_ever(), Rule::Unroutable) == 0);
  CHECK(!lab.coverage()->outdated);
}

TEST_CASE("runs from cron read a small fabric's routes, and the second finds a fault lasting") {
  RoutedLab lab;
  lab.settings.run.one_shot = true;
  const auto run_once = [&] {
    lab.crash();
    lab.clock.sleep_until(lab.clock.now() + 5min);
    lab.run().record_last();
  };
  run_once();
  CHECK(lab.knows_routes());
  run_once();
  CHECK(lab.rows() == 80);
  CHECK(lab.clock.wall() - lab.coverage()->checked < 5s);
  lab.fabric.set_route(lab.uplink(8).node, lab.host(127), kNoRoute);
  run_once();
  CHECK(lab.incidents().empty());
  CHECK(lab.events(EventKind::Rerouted).size() == 1);
  run_once();
  CHECK(lab.rules_ever() == std::vector{Rule::Unroutable});
}

TEST_CASE("tables are read at a pace, through losses, and within the operator's cap") {
  RoutedLab lab(sim::fat_tree(16, 8));
  lab.sweep.max_mads_per_second = GENERATE(0, 900);
  lab.fabric.set_faults({.loss = 0.002});
  lab.pass(2min);
  REQUIRE(lab.coverage());
  CHECK(lab.coverage()->known == 192);
  CHECK(lab.knows_routes());
  const size_t most = lab.sweep.max_mads_per_second ? 2 * 900 : 3000;
  for (size_t i = most; i < lab.asked.size(); ++i)
    REQUIRE(lab.asked[i] - lab.asked[i - most] >= 1990ms);
}

TEST_CASE("no table is asked for when that is turned off, left to another shard, or excluded") {
  RoutedLab lab;
  SECTION("off") { lab.sweep.routes = false; }
  SECTION("shard") { lab.settings.run.shard = {2, 2}; }
  SECTION("excluded") {
    for (size_t n = 0; n < 80; ++n) lab.settings.exclude.push_back(to_string(lab.switch_node(n)));
  }
  lab.pass(1min);
  CHECK(lab.asked.empty());
  CHECK(lab.rows() == 0);
}

TEST_CASE("tables that were damaged in the file are written again at the next start") {
  RoutedLab lab;
  lab.pass(20s);
  lab.database().execute(GENERATE("UPDATE forwarding SET data = substr(data, 1, 12)",
                                  "UPDATE lid_orders SET data = substr(data, 1, 12)"));
  CHECK(!lab.knows_routes());
  lab.crash();
  lab.pass(20s);
  CHECK(lab.knows_routes());
  CHECK(lab.events(EventKind::Rerouted).empty());
}

TEST_CASE("a switch that stops giving its table has none, and is left alone") {
  RoutedLab lab;
  lab.pass(20s);
  const Guid locked = lab.switch_node(79);
  lab.fabric.set_faults(locked, sim::ReplyFaults{.needs_m_key = true});
  lab.fabric.reroute();
  lab.pass(10min);
  CHECK(lab.coverage()->known == 79);
  CHECK(!storage::read_routing(lab.database(), lab.clock.wall()).table(locked));
  lab.fabric.set_faults(locked, {});
  lab.pass(20min);
  CHECK(lab.knows_routes());
}

}  // namespace
}  // namespace perfmgr::test
