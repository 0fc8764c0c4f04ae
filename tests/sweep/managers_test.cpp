#include "perfmgr/health/wording.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/manager_table.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

namespace perfmgr::test {
namespace {

using enum ManagerState;

struct Site : Lab {
  explicit Site(const sim::Settings& model = {.traffic = {.workload = sim::Workload::Idle}})
      : Lab(model) {
    settings.run.interval = 10s;
  }

  storage::Database& database() { return run().store().database(); }
  std::vector<Incident> open() { return storage::open_incidents(database()); }
  Incident only() {
    REQUIRE(open().size() == 1);
    return open().front();
  }
  std::map<PortKey, ManagerState> states() {
    std::map<PortKey, ManagerState> found;
    const auto latest = storage::latest_managers(database());
    REQUIRE(latest);
    for (const SubnetManager& manager : latest->managers) found[manager.port] = manager.state;
    return found;
  }
  PortKey uplink() const {
    for (const Port& port : topology.node(far_end(host(5)).node)->ports) {
      if (topology.node(port.far_end->node)->is_switch()) return *port.far_end;
    }
    return {};
  }
  void run_from_cron() {
    settings.run.one_shot = true;
    crash();
    clock.sleep_until(clock.now() + 5min);
    run().record_last();
  }
};

TEST_CASE("a failover is two events and no incident, also to a switch or an excluded host") {
  Site site;
  site.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  const bool on_switch = GENERATE(false, true);
  const PortKey port = on_switch ? PortKey{site.switch_node(2), 1} : site.host(7);
  const PortKey standby = on_switch ? PortKey{port.node} : port;
  site.settings.exclude = {to_string(site.host(7).node)};
  site.fabric.start_manager(port, false, 5);
  site.record(2);
  CHECK(site.states() ==
        std::map<PortKey, ManagerState>{{site.host(0), Master}, {standby, Standby}});
  const Time before = site.clock.wall();

  site.fabric.stop_manager(site.host(0));
  site.record(6);
  CHECK(site.states().at(site.host(0)) == Silent);
  CHECK(site.open().empty());
  site.fabric.start_manager(port, true, 5);
  site.record(2);
  CHECK(site.states() == std::map<PortKey, ManagerState>{{standby, Master}});
  const std::vector<Event> events = site.events(EventKind::ManagerChanged);
  REQUIRE(events.size() == 2);
  CHECK(events[1].subject == standby);
  CHECK(events[1].other == site.host(0));
  CHECK(storage::read_managers(site.database(), {before, site.clock.wall()}).size() == 3);
}

TEST_CASE("without a master, it and the links left in Init are one incident") {
  Site site;
  site.record(2);
  site.fabric.stop_manager(site.host(0));
  site.fabric.reboot(site.host(9).node);
  site.fabric.reboot(site.far_end(site.host(12)).node, {.down_for = 0s});
  site.record(30);
  const Incident incident = site.only();
  CHECK(incident.rule() == Rule::NoManager);
  CHECK(incident.findings[0].related.size() == 5);
  site.fabric.start_manager(site.host(0));
  site.record(12);
  CHECK(site.open().empty());
}

TEST_CASE("a master's death is raised by the next run from cron") {
  Site site;
  site.run_from_cron();
  site.run_from_cron();
  CHECK(site.open().empty());
  site.fabric.stop_manager(site.host(0));
  site.run_from_cron();
  CHECK(site.only().rule() == Rule::NoManager);
  site.run_from_cron();
  CHECK(site.only().rule() == Rule::NoManager);
  site.fabric.start_manager(site.host(3));
  site.run_from_cron();
  CHECK(site.open().empty());
}

TEST_CASE("two masters are an incident that names both") {
  Site site;
  site.record(2);
  site.fabric.start_manager(site.host(7));
  site.record(9);
  CHECK(site.only().rule() == Rule::TwoManagers);
  CHECK(site.only().findings[0].related == std::vector{site.host(0), site.host(7)});
}

TEST_CASE("a link that returns only as far as Init is not up, and keeps its incident") {
  Site site;
  site.record(2);
  site.fabric.link_down(site.uplink());
  site.record(6);
  const int64_t id = site.only().id;
  site.fabric.set_neglected(site.uplink(), true);
  site.fabric.link_up(site.uplink());
  site.record(30);
  CHECK(site.only().id == id);
  CHECK_THAT(site.only().findings[0].evidence, mentions("Init"));
  CHECK_THAT(health::advice(site.only(), {}), mentions("Leave the cable"));
  CHECK(site.events(EventKind::LinkUp).empty());
  site.fabric.set_neglected(site.uplink(), false);
  site.record(9);
  CHECK(site.open().empty());
  CHECK(site.events(EventKind::LinkUp).size() == 1);
}

TEST_CASE("links that a live master leaves in Init are one incident") {
  Site site;
  site.record(2);
  for (const PortKey port : {site.uplink(), site.host(9)}) {
    site.fabric.set_neglected(port, true);
    site.fabric.flap(port, 1, 1s, 1s);
  }
  site.record(5);
  CHECK(site.open().empty());
  site.record(10);
  CHECK(site.only().rule() == Rule::PortsInInit);
  CHECK(site.only().findings[0].related.size() == 2);
}

TEST_CASE("under an M_Key that we lack, SMPs stop but for a rare probe, and counts go on") {
  Site site;
  site.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  site.record(2);
  site.fabric.set_faults({.needs_m_key = true});
  site.record(10);
  const auto smps = [&] {
    return site.fabric.requests().lid_routed_smps + site.fabric.requests().directed_smps;
  };
  const uint64_t before = smps();
  site.fabric.add(site.host(3), Counter::SymbolErrors, 2);
  site.record(360);
  CHECK(smps() - before <= 8);
  CHECK(site.stored(site.host(3), Counter::SymbolErrors) == 2);
  CHECK(site.only().rule() == Rule::SmpsIgnored);
  CHECK_THAT(site.only().findings[0].evidence, mentions("M_Key"));
  CHECK(site.states().at(site.host(0)) == Unknown);

  site.fabric.set_faults({});
  site.record(70);
  CHECK(site.open().empty());
  CHECK(site.states().at(site.host(0)) == Master);
}

TEST_CASE("one device with an M_Key that we lack is named, spared SMPs and still counted") {
  Site site;
  site.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  const PortKey port = GENERATE(false, true) ? site.far_end(site.host(9)) : site.host(9);
  CAPTURE(site.settings.run.mode, port == site.host(9));
  site.fabric.stop_manager(site.host(0));
  site.fabric.start_manager(site.host(9));
  site.record(3);
  site.fabric.set_faults(port.node, sim::ReplyFaults{.needs_m_key = true});
  site.record(40);
  const auto smps = [&] {
    const sim::RequestCounts& counts = site.fabric.requests(port.node);
    return counts.lid_routed_smps + counts.directed_smps;
  };
  const uint64_t before = smps();
  site.fabric.add(port, Counter::SymbolErrors, 2);
  site.record(180);
  CHECK(smps() - before <= 8);
  CHECK(site.stored(port, Counter::SymbolErrors) == 2);
  CHECK(site.only().rule() == Rule::SmpsIgnored);
  CHECK(site.only().findings[0].related == std::vector{PortKey{port.node, 0}});

  site.fabric.set_faults(port.node, std::nullopt);
  site.record(70);
  CHECK(site.open().empty());
}

TEST_CASE("every query goes on its path's service level, which a few paths show to be the same") {
  const unsigned levels = GENERATE(1U, 4U);
  Lab lab({.service_levels = levels}, sim::fat_tree(8, 2));
  size_t wrong = 0, paths = 0;
  lab.fabric.on_request([&](const mad::Mad& mad, const mad::Address& to) {
    const mad::MadClass asked = mad::question_of(mad).mad_class;
    paths += asked == mad::MadClass::SubnetAdministration;
    wrong += asked == mad::MadClass::Performance && to.sl != raw(to.lid) % levels;
  });
  CHECK(lab.record().stats.ports_read == lab.ports().size());
  CHECK(paths == (levels == 1 ? 32 : lab.topology.nodes().size()));
  const Guid added = lab.fabric.add_adapter(lab.far_end(lab.host(5)), "node99 mlx5_0");
  lab.record(10);
  CHECK_FALSE(lab.samples({added, 1}).empty());
  CHECK(wrong == 0);
}

TEST_CASE("the planes of an adapter are read as one port, whichever are up") {
  Topology cabling = sim::fat_tree(4, 4);
  Node& adapter = cabling.nodes()[3];
  const Node& donor = cabling.nodes()[6];
  const PortKey first{adapter.guid, 1}, second{adapter.guid, 2};
  Port plane = adapter.ports[0];
  plane.number = adapter.port_count = 2;
  plane.far_end = donor.ports[0].far_end;
  adapter.set_port(plane);
  cabling.port(*plane.far_end)->far_end = second;

  Lab lab({.traffic = {.workload = sim::Workload::Idle}}, cabling);
  lab.settings.run.mode = Mode::Health;
  lab.record(2);
  lab.fabric.add(first, Counter::SymbolErrors, 5);
  CHECK(lab.record(10).silent.empty());
  lab.fabric.link_down(first);
  lab.record(3);
  lab.fabric.add(first, Counter::SymbolErrors, 2);
  CHECK(lab.record(10).silent.empty());
  CHECK(lab.stored(first, Counter::SymbolErrors) == 7);
  CHECK(lab.run().store().ledger().find(second) == nullptr);
}

}  // namespace
}  // namespace perfmgr::test
