#include "storage/tables/health_incidents.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

// The rules' waits, when sweeps are further apart than the waits are long.
namespace perfmgr::test {
namespace {

struct Site : Lab {
  Site(Milliseconds every, bool cron, Topology cabling = sim::fat_tree(4, 4))
      : Lab({.traffic = {.workload = sim::Workload::Idle}}, std::move(cabling)),
        gap(every),
        from_cron(cron) {
    settings.run.mode = Mode::Health;
    settings.run.one_shot = cron;
    if (!cron) settings.run.interval = every;
  }

  void next_sweep() {
    if (!from_cron) return void(record());
    crash();
    clock.sleep_until(clock.now() + gap);
    run().record_last();
  }
  // Open or closed.
  std::vector<Rule> raised() {
    storage::Database& database = run().store().database();
    std::vector<Rule> rules;
    for (const Incident& incident : storage::open_incidents(database)) {
      rules.push_back(incident.rule());
    }
    for (const Incident& incident : storage::past_incidents(database, Period::everything(), 99)) {
      rules.push_back(incident.rule());
    }
    return rules;
  }
  PortKey uplink() const {
    for (const Port& port : topology.node(far_end(host(5)).node)->ports) {
      if (topology.node(port.far_end->node)->is_switch()) return *port.far_end;
    }
    return {};
  }

  Milliseconds gap;
  bool from_cron;
};

struct State {
  Rule rule;
  bool at_once_from_cron;
  void (*set)(Site& site, bool bad);
};

const State kStates[] = {
    {Rule::LinkDown, true,
     [](Site& site, bool bad) {
       bad ? site.fabric.link_down(site.uplink()) : site.fabric.link_up(site.uplink());
     }},
    {Rule::NoManager, true,
     [](Site& site, bool bad) {
       bad ? site.fabric.stop_manager(site.host(0)) : site.fabric.start_manager(site.host(0));
     }},
    {Rule::TwoManagers, false,
     [](Site& site, bool bad) {
       bad ? site.fabric.start_manager(site.host(7)) : site.fabric.stop_manager(site.host(7));
     }},
    {Rule::PortsInInit, false,
     [](Site& site, bool bad) {
       site.fabric.set_neglected(site.host(9), bad);
       if (bad) site.fabric.flap(site.host(9), 1, 1s, 1s);
     }},
    {Rule::SwitchSilent, false,
     [](Site& site, bool bad) {
       site.fabric.set_faults(site.far_end(site.host(9)).node, sim::ReplyFaults{.silent_pma = bad});
     }},
    {Rule::AdapterSilent, true,
     [](Site& site, bool bad) {
       site.fabric.set_faults(site.host(9).node, sim::ReplyFaults{.silent_pma = bad});
     }},
};

TEST_CASE("a state that one sweep sees is not taken to have lasted, and one that lasts is raised") {
  const State& state = kStates[GENERATE(range(size_t{0}, std::size(kStates)))];
  const bool from_cron = GENERATE(false, true), lasts = GENERATE(false, true);
  CAPTURE(to_string(state.rule), from_cron, lasts);
  Site site(from_cron ? 5min : 30min, from_cron);
  site.next_sweep();
  site.next_sweep();
  const Time next = site.clock.wall() + site.gap;
  site.fabric.at(next - 10s, [&] { state.set(site, true); });
  if (!lasts) site.fabric.at(next + 10s, [&] { state.set(site, false); });
  site.next_sweep();
  const bool at_once = from_cron && state.at_once_from_cron;
  CHECK(site.raised().size() == size_t{at_once});
  for (int i = 0; i < 4; ++i) site.next_sweep();
  CHECK(site.raised() == std::vector<Rule>(lasts || at_once, state.rule));
}

TEST_CASE("a link between switches that is back does not wait its turn behind hosts that are off") {
  Site site(10s, false, sim::fat_tree(16, 8));
  site.record();
  for (size_t i = 32; i < 512; ++i) site.fabric.power_off(site.host(i).node);
  site.record(5);
  const PortKey link = site.uplink();
  for (int bounce = 0; bounce < 2; ++bounce) {
    site.fabric.link_down(link);
    site.record();
    site.fabric.link_up(link);
    site.record(10);
  }
  CHECK(site.events(EventKind::LinkUp).size() == 2);
  CHECK(site.raised().empty());
}

}  // namespace
}  // namespace perfmgr::test
