#include "perfmgr/commands/catalogue.h"
#include "perfmgr/health/store/actions.h"
#include "perfmgr/health/wording.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_outbox.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using enum Counter;
using Notices = std::vector<std::string>;

void burst(Bench& bench, PortKey port, uint64_t errors = 500) {
  bench.grow(port, SymbolErrors, errors);
  bench.sweep();
}

reports::Report ask(Bench& bench, Milliseconds later = {}, const Arguments& arguments = {}) {
  commands::Input input({.database = bench.path(), .now = bench.now + later}, arguments);
  return commands::build_report(commands::health_command(), input);
}

TEST_CASE("an incident escalates, holds, clears after a quiet hour and re-arms") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4), 30);
  burst(bench, bench.uplink(4));
  burst(bench, bench.uplink(4));
  bench.sweeps(59min);
  CHECK(bench.notices() == Notices{"opened warning", "escalated critical"});
  bench.sweep(1min);
  CHECK(bench.notices() == Notices{"resolved critical"});
  REQUIRE(bench.closed().size() == 1);
  CHECK(bench.closed()[0].severity() == Severity::Critical);

  // The errors before the repair no longer count.
  burst(bench, bench.uplink(4), 1);
  CHECK(bench.open().empty());
  burst(bench, bench.uplink(4));
  CHECK(bench.only().id == 2);
}

TEST_CASE("windows and incidents outlive restarts, and nothing is announced twice") {
  Bench bench("", {.mode = Mode::Health, .one_shot = GENERATE(false, true)});
  bench.sweep();
  for (int run = 1; run <= 8; ++run) {
    bench.restart();
    bench.grow(bench.uplink(4), RcvErrors, 2);
    bench.sweep(5min);
    CHECK(bench.open().size() == (run < 5 ? 0 : 1));
  }
  CHECK(bench.notices() == Notices{"opened warning"});
}

TEST_CASE("a clock that steps back neither raises an incident nor holds one open") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4));
  for (int i = 0; i < 30; ++i) {
    bench.grow(bench.uplink(8), SymbolErrors, 1);
    bench.sweep(i == 25 ? Milliseconds(-2400h) : Milliseconds(20min));
  }
  CHECK(bench.notices() == Notices{"opened critical", "resolved critical"});
}

TEST_CASE("damaged rule state costs that cable's window alone") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4), 5);
  bench.database().execute("UPDATE health_memory SET memory = x'7f0102'");
  bench.restart();
  bench.sweep();
  CHECK(bench.database().integer("SELECT count(*) FROM health_memory") == 0);
}

TEST_CASE("a silence hides maintenance, and reports what outlasts it") {
  Bench bench;
  bench.sweep();
  bench.silence({bench.uplink(4).node, 0}, 30min);
  burst(bench, bench.far(bench.host_link(5)));
  bench.set_link(bench.uplink(4), false);
  bench.sweeps(29min);
  CHECK(bench.open().size() == 2);
  CHECK(bench.notices().empty());
  CHECK(ask(bench).exit_code == 0);
  bench.sweeps(2min);
  CHECK(bench.only().rule() == Rule::LinkDown);
  CHECK(bench.notices() == Notices{"opened critical"});
  CHECK(ask(bench).exit_code == 2);
}

TEST_CASE("a silence from a set time hides nothing before it, and ends no other") {
  Bench bench;
  bench.now = wall_time() + 1h;
  bench.sweep();
  bench.silence(bench.uplink(5), 10min);
  Silence later{.targets = {{bench.uplink(4).node, 0}}, .period = {bench.now + 1h, bench.now + 2h}};
  start_silence(bench.database(), later, bench.now);
  CHECK(bench.database().integer("SELECT count(*) FROM silences") == 2);
  bench.set_link(bench.uplink(4), false);
  bench.sweeps(59min);
  CHECK(ask(bench).exit_code == 2);
  bench.sweeps(2min);
  CHECK(ask(bench).exit_code == 0);
}

TEST_CASE("silencing and unsilencing show at once, and announce nothing again") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4));
  const Silence made = bench.silence(bench.far(bench.uplink(4)), 2h);
  CHECK(ask(bench).exit_code == 0);
  burst(bench, bench.uplink(4));
  end_silences(bench.database(), {&made, 1}, bench.now);
  CHECK(ask(bench).exit_code == 2);
  bench.sweeps(10min);
  CHECK(bench.notices() == Notices{"opened critical"});
}

TEST_CASE("a link accepted as removed is judged again once it has been back") {
  Bench bench;
  bench.sweep();
  bench.set_link(bench.uplink(4), false);
  bench.sweeps(2min);
  CHECK(bench.accept(bench.far(bench.uplink(4))) == 1);
  bench.sweeps(5min);
  bench.restart();
  bench.sweeps(5min);
  CHECK(bench.open().empty());
  CHECK(bench.closed().at(0).resolution == "accepted");
  for (const bool up : {true, false}) {
    bench.set_link(bench.uplink(4), up);
    bench.sweeps(2min);
  }
  CHECK(bench.only().rule() == Rule::LinkDown);
}

TEST_CASE("a link accepted as slower may not get slower still") {
  Bench bench;
  bench.sweep();
  bench.set_rate(bench.uplink(4), {4, Speed::EDR});
  bench.sweep();
  CHECK(bench.accept(bench.uplink(4)) == 1);
  bench.sweeps(5min);
  CHECK(bench.open().empty());
  bench.set_rate(bench.uplink(4), {1, Speed::EDR});
  bench.sweep();
  CHECK_THAT(bench.only().findings.front().evidence, mentions("used to run at 4xEDR"));
}

TEST_CASE("a switch accepted as removed takes its links with it, until it has been back") {
  Bench bench;
  bench.sweep();
  const Guid middle = bench.far(bench.uplink(4)).node;
  bench.set_power(middle, false);
  bench.sweep();
  CHECK(bench.accept({middle, 0}) == 1);
  bench.sweeps(5min);
  CHECK(bench.open().empty());
  for (const bool on : {true, false}) {
    bench.set_power(middle, on);
    bench.sweeps(2min);
  }
  CHECK(bench.only().rule() == Rule::SwitchGone);
}

TEST_CASE("overrides apply to the cables that they select, and a reload applies at once") {
  Bench bench(
      "{overrides: {select: 'node[00005-00006]', rules: {bit-error-rate: {critical: off}}}}");
  bench.sweep();
  burst(bench, bench.host_link(5));
  CHECK(bench.only().severity() == Severity::Warning);
  burst(bench, bench.host_link(6));
  CHECK(bench.open().at(1).severity() == Severity::Critical);
  bench.monitor().reconfigure({}, settings_from("{warn-free: 0, rules: {bit-error-rate: off}}"));
  bench.sweep();
  CHECK(bench.open().empty());
}

TEST_CASE("while the local port is down, no incident is taken to have cleared") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4));
  bench.extra.stats.local_port_down = true;
  bench.sweeps(3h, 20min);
  REQUIRE(bench.open().size() == 2);
  CHECK(bench.open()[1].rule() == Rule::LocalPortDown);
  CHECK(ask(bench).exit_code == 2);
  bench.extra.stats.local_port_down = false;
  bench.sweeps(2min);
  CHECK(bench.open().empty());
}

TEST_CASE("the monitor reports its own troubles") {
  SECTION("late sweeps") {
    Bench bench;
    bench.extra.stats.late = true;
    bench.sweeps(1min, 10s);
    CHECK(bench.open().empty());
    bench.sweeps(1min, 10s);
    CHECK(bench.only().rule() == Rule::SweepsLate);
  }
  SECTION("a disk nearly full") {
    Bench bench("{warn-free: 900000TB}");
    bench.sweep();
    CHECK(bench.only().rule() == Rule::DiskNearlyFull);
  }
  SECTION("a failing route") {
    Bench bench;
    storage::save_route(bench.database(), {.name = "pager", .problem = "HTTP 500"});
    bench.sweeps(6min);
    CHECK(evidence(bench.only(), {}) == "The route 'pager' is failing (HTTP 500).");
  }
}

TEST_CASE("the health report has a plugin's first line and exit codes") {
  Bench bench;
  CHECK(ask(bench).summary == "FABRIC UNKNOWN - no sweep has been recorded yet");
  bench.sweep();
  CHECK(ask(bench, 2s).summary ==
        "FABRIC OK - no incidents; 192 ports read | critical=0;;0;0 warning=0;0;;0 silenced=0;;;0 "
        "ports_read=192;;;0;192 sweep_time=0.000s;;;0 age=2.000s;;;0");
  CHECK(ask(bench).exit_code == 0);
  burst(bench, bench.uplink(4), 30);
  CHECK(ask(bench).exit_code == 1);
  burst(bench, bench.host_link(9));
  CHECK(ask(bench).exit_code == 2);
  CHECK(ask(bench, {}, {{{"selector", {bench.name(bench.uplink(4))}}}}).exit_code == 1);
  CHECK(ask(bench, 31s).exit_code == 3);
  CHECK(ask(bench, -1h).exit_code == 3);
  CHECK(ask(bench, 31s, {{{"max-age", {"1m"}}}}).exit_code == 2);
}

TEST_CASE("a mistake in a check is unknown, and is told on the line that monitoring shows") {
  Bench bench;
  bench.sweep();
  const reports::Report report = ask(bench, {}, {{{"selector", {"no|such"}}}});
  CHECK(report.exit_code == 3);
  CHECK_THAT(report.summary, mentions("FABRIC UNKNOWN - ") && mentions("no¦such"));
}

TEST_CASE("data from cron is stale after two and a half of its periods") {
  Bench bench("", {.mode = Mode::Health, .one_shot = true});
  for (int run = 0; run < 3; ++run) {
    bench.restart();
    bench.sweep(1h);
  }
  CHECK(ask(bench, 149min).exit_code == 0);
  CHECK(ask(bench, 151min).exit_code == 3);
}

TEST_CASE("closed incidents are listed for a period, until they are purged") {
  Bench bench;
  bench.sweep();
  burst(bench, bench.uplink(4));
  bench.sweeps(3h, 30min);
  const auto listed_since = [&](const std::string& since) {
    return ask(bench, {}, {{{"since", {since}}}}).tables.at(0).rows.size();
  };
  CHECK(listed_since("1h") == 0);
  CHECK(listed_since("150m") == 1);
  storage::purge_incidents(bench.database(), bench.now);
  CHECK(listed_since("150m") == 0);
  CHECK(bench.database().integer("SELECT count(*) FROM findings") == 0);
}

TEST_CASE("in its good minute, an incident does not say that the fault is still there") {
  Bench bench;
  bench.sweep();
  bench.set_link(bench.uplink(4), false);
  bench.sweeps(1min, 10s);
  CHECK_FALSE(bench.only().recovering());
  bench.set_link(bench.uplink(4), true);
  bench.sweep();
  bench.restart();
  CHECK(evidence(bench.only(), {}) == "No longer so: the link is down.");
  CHECK_THAT(advice(bench.only(), {}), mentions("Nothing"));
  CHECK_THAT(ask(bench).summary, mentions("recovering"));
  bench.set_link(bench.uplink(4), false);
  bench.sweep();
  CHECK(evidence(bench.only(), {}) == "The link is down.");
  bench.set_link(bench.uplink(4), true);
  bench.sweeps(2min, 10s);
  CHECK(evidence(bench.closed().at(0), {}) == "The link is down.");
}

TEST_CASE("a switch that is back from maintenance is no alarm when its silence is ended") {
  Bench bench;
  bench.sweep();
  const Guid spine = bench.far(bench.uplink(4)).node;
  const Silence silence = bench.silence({spine, 0}, 4h);
  bench.set_power(spine, false);
  bench.sweeps(10min);
  const bool back = GENERATE(false, true);
  if (back) bench.set_power(spine, true);
  bench.sweep();
  end_silences(bench.database(), {&silence, 1}, bench.now);
  CHECK(ask(bench).exit_code == (back ? 0 : 2));
  bench.sweep();
  CHECK(bench.notices().empty() == back);
}

TEST_CASE("a command in advice never holds a name that a shell would act on") {
  const PortKey port{Guid{0xA1}, 7};
  const Incident incident{.subject = port, .findings = {{.rule = Rule::LinkDown}}};
  const auto advice_with = [&](const std::string& name) {
    return advice(incident, {{port.node, {.automatic = name}}});
  };
  CHECK(advice_with("leaf07").ends_with("accept leaf07:7"));
  CHECK(advice_with("leaf-n[01-04,07]").ends_with("accept 'leaf-n[01-04,07]:7'"));
  CHECK(advice_with("a' reboot '").ends_with("accept 0x00000000000000a1:7"));
  CHECK(advice_with("$(reboot)").ends_with("accept 0x00000000000000a1:7"));
}

}  // namespace
}  // namespace perfmgr::health
