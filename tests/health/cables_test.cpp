// From the simulator's registers, through the rules, to `cables`, `cable` and `devices`.
#include <nlohmann/json.hpp>
#include <set>

#include "fabric/cable.h"
#include "perfmgr/commands/catalogue.h"
#include "perfmgr/health/store/actions.h"
#include "storage/reader.h"
#include "tests/health/trials/cable_trials.h"
#include "tests/support/catch.h"

namespace perfmgr::health::trials {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;
using Json = nlohmann::json;
using Given = std::vector<std::pair<std::string, std::string>>;

struct Lab : CableWorld {
  explicit Lab(Mode mode = Mode::Health)
      : CableWorld({.fabric = "fattree:4:2", .mode = mode, .interval = 1min}) {}

  // The switch's end of host n's cable.
  PortKey link(size_t n) const { return *topology.nodes()[n].ports[0].far_end; }
  // It is past the limits at once, with no symbol errors.
  void spoil(PortKey port, bool of_port = false) {
    fabric.fail_slowly(port, {{clock.wall(), clock.wall() + 1s}, 2e-5, 0, 0, of_port});
  }
  Json ask(const char* command, const Given& given = {}) {
    Arguments arguments;
    for (const auto& [name, value] : given) arguments.add(name, value);
    commands::Input input({.database = database(), .now = clock.wall() + 1s}, arguments);
    reports::StringOutput output;
    render(build_report(*commands::find_command(command), input), {reports::Format::Json}, output);
    return Json::parse(output.text);
  }
  Json row(PortKey port) { return ask("cables", {{"selector", name(port)}})["cables"].at(0); }
  Json page(PortKey port) { return ask("cable", {{"selector", name(port)}}); }
  std::vector<Incident> open() {
    std::vector<Incident> all = incidents();
    std::erase_if(all, [](const Incident& incident) { return incident.closed.has_value(); });
    return all;
  }
  // The rules of the only open incident, or none if there is no incident.
  std::set<Rule> rules() {
    const std::vector<Incident> all = open();
    REQUIRE(all.size() <= 1);
    std::set<Rule> found;
    for (const Incident& incident : all) {
      for (const Finding& finding : incident.findings) found.insert(finding.rule);
    }
    return found;
  }
  std::vector<Event> events(EventKind kind) {
    return storage::Reader(database()).events(Period::everything(), {.kinds = {kind}});
  }
};

TEST_CASE("cables: a marginal one is first, with the simulator's true rate") {
  Lab site(GENERATE(Mode::Health, Mode::Profile));
  const PortKey bad = site.far(site.link(2));
  site.pass(1min);
  CHECK(site.row(bad)["state"] == "unknown");
  CHECK(site.row(bad)["raw_ber"].is_null());
  site.spoil(bad);
  site.pass(40min);
  CHECK(site.rules().contains(Rule::Marginal));
  CHECK(site.open().at(0).findings.at(0).port == bad);
  const Json rows = site.ask("cables", {{"limit", "0"}})["cables"];
  REQUIRE(rows.size() == cables(site.topology).size());
  CHECK(rows[0]["state"] == "marginal");
  CHECK(rows[0]["far_node_guid"] == to_string(bad.node));
  CHECK_THAT(rows[0]["raw_ber"].get<double>(), WithinRel(2e-5, 0.35));
  CHECK(rows[0]["symbol_ber"] == 0);
  CHECK(rows[0]["drops"] == 0);
  CHECK(rows[0]["far_serial"].get<std::string>().starts_with("SC"));
  for (size_t i = 1; i < rows.size(); ++i) CHECK(rows[i]["state"] == "ok");
  for (const char* by : {"raw_ber", "effective_ber", "raw_bit_errors"}) {
    CHECK(site.ask("top", {{"by", by}})["top"].at(0)["node_guid"] == to_string(bad.node));
  }
}

TEST_CASE("cables: hardware that measures nothing is unknown, and raises nothing") {
  Lab site;
  site.fabric.set_faults(
      {.firmware = GENERATE(sim::Firmware::Silent, sim::Firmware::MeasuresNothing)});
  site.pass(40min);
  CHECK(site.incidents().empty());
  const Json rows = site.ask("cables")["cables"];
  REQUIRE_FALSE(rows.empty());
  for (const Json& row : rows) {
    CHECK(row["state"] == "unknown");
    CHECK(row["raw_ber"].is_null());
    CHECK(row["temperature"].is_null());
  }
  const Json switches = site.ask("devices", {{"type", "switch"}})["devices"];
  REQUIRE_FALSE(switches.empty());
  for (const Json& row : switches) CHECK(row["state"] == "unknown");
  CHECK(site.page(site.link(1))["state"] == "unknown");
}

TEST_CASE("cables: a rate that climbs is flagged below its limit, whoever runs the sweeps") {
  Lab site;
  const PortKey port = site.link(2);
  site.pass(5h);
  site.restart(GENERATE(false, true));
  REQUIRE(site.fabric.error_rates(port).raw < 5e-8);
  site.fabric.fail_slowly(port, {{site.clock.wall(), site.clock.wall() + 1s}, 8e-7, 0, 0});
  site.pass(20min);
  CHECK(site.rules() == std::set{Rule::ErrorsClimbing});
  CHECK(site.row(port)["worsening"] == true);
  CHECK(site.row(site.link(3))["worsening"] == false);
}

TEST_CASE("cables: light that falls steadily is flagged before its limit, and one step is not") {
  Lab site;
  const PortKey port = site.link(2);
  const bool steadily = GENERATE(true, false);
  const Time start = site.clock.wall() + 1h;
  const double raw = site.fabric.error_rates(port).raw;
  site.fabric.fail_slowly(port, {{start, start + (steadily ? 4h : 0h) + 1s}, raw, 3, 0});
  site.pass(3h);
  site.restart();
  site.pass(3h);
  CHECK(site.rules() == (steadily ? std::set{Rule::LightFalling} : std::set<Rule>()));
}

TEST_CASE("cables: light and heat outside a module's limits") {
  Lab site;
  const PortKey dim = site.link(2), hot = site.link(3);
  const Time now = site.clock.wall();
  site.fabric.fail_slowly(dim, {{now - 1s, now}, site.fabric.error_rates(dim).raw, 12, 0});
  site.fabric.set_module_temperature(hot, 86);
  site.pass(35min);
  REQUIRE(site.open().size() == 2);
  for (const Incident& incident : site.open()) {
    CHECK(incident.rule() == (incident.subject == dim ? Rule::ModuleLight : Rule::ModuleHeat));
  }
  const auto first_by = [&](const char* by) {
    return site.ask("cables", {{"by", by}})["cables"].at(0);
  };
  CHECK(first_by("light")["state"] == "light");
  CHECK(first_by("temperature")["state"] == "heat");
  CHECK_THAT(first_by("temperature")["temperature"].get<double>(), WithinAbs(86, 2));
  CHECK(site.ask("top", {{"by", "light"}})["top"].at(0)["light"] < -8.4);
  site.fabric.set_module_temperature(hot, 60);
  site.pass(35min);
  CHECK(site.rules() == std::set{Rule::ModuleLight});
}

TEST_CASE("cables: a hot switch and a failed fan") {
  Lab site;
  const Guid leaf = site.link(2).node;
  const auto state = [&] {
    return site.ask("devices", {{"selector", to_string(leaf)}})["devices"].at(0);
  };
  site.pass(6min);
  CHECK(state()["state"] == "ok");
  site.fabric.set_fan_failed(leaf, 3);
  site.pass(16min);
  CHECK(state()["failed_fan_list"] == "3");
  CHECK_THAT(site.describe(site.open().at(0)), mentions("1 failed fan (number 3)"));
  site.fabric.set_switch_temperature(leaf, 110);
  site.pass(6min);
  CHECK(site.rules() == std::set{Rule::SwitchHot, Rule::FanFailed});
  CHECK(state()["temperature"] == 110);
  site.fabric.set_switch_temperature(leaf, {});
  site.fabric.set_fan_failed(leaf, 3, false);
  site.pass(16min);
  CHECK(site.rules().empty());
}

TEST_CASE("cables: a new serial number closes the incident, and the new cable starts afresh") {
  Lab site;
  const PortKey port = site.link(2);
  site.spoil(port);
  site.pass(40min);
  const Json old_serial = site.row(port)["serial"];
  site.fabric.replace_cable(port, 20min);
  site.pass(10min);
  if (GENERATE(false, true)) site.restart();
  CHECK(site.rules().contains(Rule::Marginal));
  site.pass(45min);
  site.restart();
  site.pass(15min);
  REQUIRE(site.incidents().size() == 1);
  CHECK(site.incidents()[0].resolution == "replaced");
  CHECK(site.events(EventKind::CableReplaced).size() == 2);
  CHECK(site.events(EventKind::CableMoved).empty());
  const Json row = site.row(port), page = site.page(port);
  CHECK(row["state"] == "ok");
  CHECK(row["serial"] != old_serial);
  CHECK(row["raw_ber"] < 1e-7);
  CHECK(row["drops"] == 0);
  REQUIRE_FALSE(page["earlier_cables"].empty());
  CHECK(page["earlier_cables"][0]["marginal"] == true);
  CHECK_THAT(page["earlier_cables"].dump(), mentions(old_serial.get<std::string>()));
}

TEST_CASE("cables: a move shows whether the fault follows the cable or the port") {
  Lab site;
  const PortKey from = site.link(1), to = site.link(2);
  const bool of_port = GENERATE(false, true);
  site.spoil(from, of_port);
  site.pass(40min);
  if (GENERATE(false, true)) site.restart();
  site.pass(5min);
  site.fabric.swap_cables(from, to, 2min);
  site.pass(45min);
  CHECK(site.incidents().at(0).resolution == "replaced");
  CHECK(site.events(EventKind::CableMoved).size() == 4);
  REQUIRE(site.open().size() == 1);
  CHECK(site.open()[0].subject == (of_port ? from : to));
  const Json page = site.page(to);
  REQUIRE(page["moves"].size() == 4);
  CHECK(page["moves"][0]["node_guid"] == to_string(from.node));
  CHECK(page["moves"][0]["marginal"] == true);
  CHECK(page["moves"][1]["marginal"] == !of_port);
  CHECK(page["history"].at(0)["node_guid"] == to_string(from.node));
  CHECK_THAT(page["text"].dump(),
             mentions(of_port ? "suspect that link's ports" : "follows the cable"));
}

TEST_CASE("cables: accepting a cable forgets its errors, across a restart too") {
  Lab site;
  const PortKey port = site.link(2);
  site.spoil(port);
  site.pass(40min);
  site.fabric.fail_slowly(port, {{site.clock.wall() - 1s, site.clock.wall()}, 1e-9, 0, 0});
  accept(site.store().database(), *site.store().topology(), {&port, 1}, site.clock.wall());
  site.pass(15min);
  site.restart();
  site.pass(15min);
  CHECK(site.open().empty());
}

TEST_CASE("cables: one that was accepted under a clock that was ahead is still judged") {
  Lab site;
  const PortKey port = site.link(2);
  site.spoil(port);
  site.pass(40min);
  accept(site.store().database(), *site.store().topology(), {&port, 1}, site.clock.wall() + 48h);
  site.pass(40min);
  CHECK(site.rules().contains(Rule::Marginal));
}

TEST_CASE("cables: the page has each drop with its reason") {
  Lab site;
  const PortKey port = site.link(2);
  site.pass(10min);
  site.fabric.reboot(site.far(port).node, {3min, 1});
  site.pass(20min);
  const Json drops = site.page(port)["drops"];
  REQUIRE_FALSE(drops.empty());
  CHECK(drops[0]["reason"] == "far end: reset");
  CHECK(drops[0]["blamed_node_guid"] == to_string(site.far(port).node));
  CHECK(site.ask("cables", {{"by", "drops"}})["cables"].at(0)["node_guid"] == to_string(port.node));
  CHECK_THROWS_AS(site.ask("cable", {{"selector", to_string(port.node)}}), UsageError);
}

TEST_CASE("cables: a switch's uptime tells that it rebooted") {
  Lab site;
  const Guid leaf = site.link(7).node;
  site.pass(35min);
  site.fabric.reboot(leaf, {20s, 1});
  site.pass(35min);
  const std::vector<Event> reboots = site.events(EventKind::Rebooted);
  CHECK(std::ranges::count(reboots, PortKey{leaf, 0}, &Event::subject) == 1);
  CHECK(std::ranges::count_if(reboots,
                              [](const Event& event) { return event.subject->number == 0; }) == 1);
}

TEST_CASE("cables: every one that fails slowly is flagged before its first symbol error") {
  const DeclineRun run = run_declines(12, 8h, {.fabric = "fattree:4:4", .interval = 1min});
  REQUIRE(run.cables.size() == 12);
  for (const FailingCable& cable : run.cables) CHECK(cable.warning);
  CAPTURE(run.false_incidents);
  CHECK(run.false_incidents.empty());
}

TEST_CASE("cables: with a real spread of values, only links past the limits are flagged") {
  const SpreadRun run = run_spread(5h, {.fabric = "fattree:12:6", .interval = 5min});
  CHECK(run.past_error > 0);
  CHECK(run.missed == 0);
  CAPTURE(run.false_incidents);
  CHECK(run.false_incidents.empty());
}

}  // namespace
}  // namespace perfmgr::health::trials
