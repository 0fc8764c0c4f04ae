#include <algorithm>

#include "storage/reader.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using enum Counter;

void bounce(Bench& bench, PortKey port, bool far_end_counts = true) {
  bench.grow(port, LinkDowned, 1);
  if (far_end_counts) bench.grow(bench.far(port), LinkDowned, 1);
}

void support(Bench& bench, PortKey port, std::initializer_list<LinkRate> rates) {
  RateChoices choices;
  for (const LinkRate rate : rates) choices = choices | RateChoices::only(rate);
  bench.fabric.port(port)->supported = bench.fabric.port(port)->enabled = choices;
}

// Both ends could do 4xHDR.
void run_below_best(Bench& bench, PortKey port, LinkRate rate) {
  for (const PortKey end : {port, bench.far(port)}) support(bench, end, {rate, {4, Speed::HDR}});
  bench.set_rate(port, rate);
}

TEST_CASE("a link between switches is an incident once it stays down") {
  Bench bench;
  bench.sweep();
  bench.set_link(bench.uplink(4), false);
  bench.sweeps(30s, 10s);
  CHECK(bench.open().empty());
  bench.restart();
  bench.sweep();
  CHECK(bench.only().rule() == Rule::LinkDown);
  CHECK(bench.only().since == bench.now - 30s);
  bench.set_link(bench.uplink(4), true);
  bench.sweeps(2min);
  CHECK(bench.open().empty());
}

TEST_CASE("a run from cron reports a link down, and back, at first sight") {
  Bench bench("", {.mode = Mode::Health, .one_shot = true});
  bench.sweep();
  for (const bool up : {false, true}) {
    bench.set_link(bench.uplink(4), up);
    bench.restart();
    bench.sweep(1s);
    CHECK(bench.open().size() == (up ? 0 : 1));
  }
}

TEST_CASE("a host that is switched off is no incident") {
  Bench bench;
  bench.sweep();
  bench.set_power(bench.far(bench.host_link(5)).node, false);
  bench.grow(bench.host_link(5), XmitDiscards, 50'000);
  bench.sweeps(74h, 2h);
  CHECK(bench.notices().empty());
  CHECK(bench.database().integer("SELECT count(*) FROM health_memory") == 0);
}

TEST_CASE("a dead switch is one incident, whatever hung on it") {
  Bench bench;
  bench.sweep();
  const Guid dead = GENERATE(true, false) ? bench.uplink(4).node : bench.far(bench.uplink(4)).node;
  bench.set_power(dead, false);
  bench.grow(bench.uplink(20), XmitDiscards, 20'000);
  bench.sweep();
  CHECK(bench.only().rule() == Rule::SwitchGone);
  CHECK(bench.only().subject == PortKey{dead, 0});
  bench.sweeps(10min);
  bench.set_power(dead, true);
  bench.sweeps(3min);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical", "resolved critical"});
}

TEST_CASE("switches that are cut off together are one incident, and distant ones two") {
  Bench bench;
  bench.sweep();
  SECTION("the middle switches of a pod, and the leaves behind them") {
    for (uint8_t i = 0; i < 4; ++i) bench.set_power(bench.far(bench.uplink(16, i)).node, false);
    bench.sweeps(2min);
    CHECK(bench.only().findings.front().related.size() == 7);
    CHECK(bench.fabric.position(bench.only().subject->node) >
          bench.fabric.position(bench.uplink(31).node));
  }
  SECTION("two leaves") {
    for (const size_t host : {4, 20}) bench.set_power(bench.uplink(host).node, false);
    bench.sweeps(2min);
    CHECK(bench.open().size() == 2);
  }
}

TEST_CASE("a switch is an incident once it stays silent, and a host never") {
  Bench bench;
  bench.sweep();
  bench.extra.silent = {bench.uplink(4).node, bench.far(bench.host_link(9)).node};
  bench.sweeps(1min, 10s);
  CHECK(bench.open().empty());
  bench.sweep();
  CHECK(bench.only().rule() == Rule::SwitchSilent);
}

TEST_CASE("a switch that is silent by fits is announced twice, not each time") {
  Bench bench;
  bench.sweep();
  for (int fit = 0; fit < 12; ++fit) {
    bench.extra.silent = {bench.uplink(4).node};
    bench.sweeps(3min);
    bench.extra.silent = {};
    bench.sweeps(5min);
  }
  CHECK(bench.notices().size() == 3);
  CHECK_THAT(bench.only().findings.front().evidence, mentions("comes and goes"));
  bench.sweeps(1h, 10min);
  CHECK(bench.open().empty());
}

TEST_CASE("a dead cable is named even though it leaves a switch without a route") {
  Bench bench;
  bench.sweep();
  bench.set_link(bench.uplink(4), false);
  bench.extra.silent = {bench.uplink(4).node};
  bench.sweeps(40s, 10s);
  CHECK(bench.only().subject == bench.uplink(4));
}

TEST_CASE("an outage that is discovered link by link is not a storm of dead cables") {
  Bench bench;
  bench.sweep();
  for (uint8_t i = 0; i < 4; ++i) bench.extra.silent.push_back(bench.far(bench.uplink(16, i)).node);
  for (uint8_t i = 0; i < 3; ++i) bench.set_link(bench.uplink(16, i), false);
  const auto links_down = [&] {
    return std::ranges::count(bench.open(), Rule::LinkDown, &Incident::rule);
  };
  bench.sweeps(10min);
  CHECK(links_down() == 0);
  bench.sweeps(10min);
  CHECK(links_down() == 3);
}

TEST_CASE("a link between switches flaps at its third drop") {
  Bench bench;
  bench.sweep();
  const auto apart = GENERATE(1min, 180min, 1440min);
  for (int drop = 0; drop < 3; ++drop) {
    CHECK(bench.open().empty());
    bounce(bench, bench.uplink(4));
    bench.sweep();
    bench.sweep(drop < 2 ? apart : 1min);
  }
  CHECK(bench.only().rule() == Rule::Flapping);
  CHECK_THAT(bench.only().findings.front().evidence, mentions("went down 3 times"));
}

TEST_CASE("each drop has one event, whether it was seen or only counted") {
  Bench bench;
  const PortKey port = GENERATE(false, true) ? bench.uplink(4) : bench.host_link(5);
  const auto events = [&](EventKind kind) {
    return storage::Reader(bench.path()).events(Period::everything(), {.kinds = {kind}}).size();
  };
  bench.sweep();
  bounce(bench, port);
  bench.sweep();
  CHECK(events(EventKind::LinkDown) == 1);
  CHECK(events(EventKind::LinkUp) == 1);

  bounce(bench, port);
  bench.set_link(port, false);
  bench.sweeps(2min);
  bench.set_link(port, true);
  bench.sweeps(20min);
  CHECK(events(EventKind::LinkDown) == 2);
  CHECK(events(EventKind::LinkUp) == 2);
}

TEST_CASE("flapping is seen where LinkDowned does not count") {
  Bench bench;
  bench.sweep();
  for (int change = 0; change < 6; ++change) {
    bench.set_link(bench.uplink(4), change % 2 == 1);
    bench.sweep();
  }
  CHECK(bench.only().rule() == Rule::Flapping);
}

TEST_CASE("a host may reboot all day, but its cable may not drop all day") {
  const bool adapter_counts = GENERATE(false, true);
  Bench bench;
  bench.sweep();
  for (int hour = 0; hour < 6; ++hour) {
    for (int drop = 0; drop < 4; ++drop) {
      bounce(bench, bench.host_link(5), adapter_counts);
      bench.sweep(1min);
    }
    bench.sweeps(1h, 10min);
  }
  CHECK(bench.notices().size() == (adapter_counts ? 1 : 0));
  const auto events = storage::Reader(bench.path()).events(Period::everything());
  CHECK(std::ranges::count(events, EventKind::Rebooted, &Event::kind) == (adapter_counts ? 0 : 6));
}

TEST_CASE("more drops than a reboot explains are flapping") {
  const auto [adapter_counts, innocent] = GENERATE(table<bool, int>({{true, 5}, {false, 10}}));
  Bench bench;
  bench.sweep();
  for (int drop = 0; drop <= innocent; ++drop) {
    CHECK(bench.open().empty());
    bounce(bench, bench.host_link(5), adapter_counts);
    bench.sweep(30s);
  }
  CHECK(bench.only().rule() == Rule::Flapping);
}

TEST_CASE("a rack being reinstalled, or a switch restarting, is not flapping") {
  Bench bench;
  bench.sweep();
  for (int drop = 0; drop < 60; ++drop) {
    for (uint8_t i = 0; i < 4; ++i) {
      bounce(bench, bench.host_link(4 + i));
      if (drop % 10 == 0) bounce(bench, bench.uplink(8, i));
    }
    bench.sweep(1min);
  }
  CHECK(bench.notices().empty());
}

TEST_CASE(
    "a link that slows is an incident until it recovers, even if nothing says what it supports") {
  Bench bench;
  for (const PortKey end : {bench.uplink(4), bench.far(bench.uplink(4))}) support(bench, end, {});
  bench.sweep();
  bench.restart();
  bench.set_rate(bench.uplink(4), {4, Speed::EDR});
  bench.sweep();
  bench.restart();
  bench.sweeps(2h, 20min);
  CHECK(bench.only().findings.front().evidence ==
        "the link runs at 4xEDR, though it used to run at 4xHDR");
  bench.set_rate(bench.uplink(4), {4, Speed::HDR});
  bench.sweeps(2min);
  CHECK(bench.open().empty());
}

TEST_CASE("links that never stop dropping do not excuse each other") {
  const bool to_hosts = GENERATE(false, true);
  Bench bench;
  bench.sweep();
  for (int drop = 0; drop <= 20; ++drop) {
    CHECK(bench.open().empty());
    for (uint8_t i = 0; i < 4; ++i) {
      bounce(bench, to_hosts ? bench.host_link(4 + i) : bench.uplink(4, i));
    }
    bench.sweep(to_hosts ? 10s : 10min);
  }
  CHECK(bench.open().size() == 4);
}

TEST_CASE("a link below what both ends support is an incident at first sight") {
  Bench bench;
  run_below_best(bench, bench.host_link(5), {2, Speed::HDR});
  bench.sweep();
  CHECK(bench.only().findings.front().evidence ==
        "the link runs at 2xHDR, though both ends support 4xHDR");

  // It is the same incident after a reboot.
  bench.set_link(bench.host_link(5), false);
  bench.sweeps(10min);
  bench.set_link(bench.host_link(5), true);
  bench.sweeps(10min);
  CHECK(bench.notices() == std::vector<std::string>{"opened warning"});
}

TEST_CASE("links that are slow by design are no fault") {
  Bench bench;
  SECTION("a slower adapter") {
    support(bench, bench.far(bench.host_link(5)), {{4, Speed::EDR}});
    support(bench, bench.host_link(5), {{4, Speed::EDR}, {4, Speed::HDR}});
    bench.set_rate(bench.host_link(5), {4, Speed::EDR});
  }
  SECTION("a port that is split later") {
    bench.sweep();
    run_below_best(bench, bench.host_link(5), {2, Speed::HDR});
    support(bench, bench.host_link(5), {{2, Speed::HDR}});
  }
  SECTION("older cables throughout a switch") {
    for (uint8_t i = 0; i < 4; ++i) run_below_best(bench, bench.uplink(4, i), {4, Speed::EDR});
  }
  SECTION("boot firmware") {
    bench.sweep();
    bounce(bench, bench.host_link(5), false);
    bench.set_rate(bench.host_link(5), {4, Speed::SDR});
    bench.sweeps(10min);
    bench.set_rate(bench.host_link(5), {4, Speed::HDR});
  }
  bench.sweeps(20min, 5min);
  CHECK(bench.notices().empty());
}

TEST_CASE("three HDR100 hosts on an HDR leaf are by design, but a leaf of 1x links is not") {
  const uint8_t lanes = GENERATE(uint8_t{1}, uint8_t{2});
  Bench bench;
  for (size_t n = 4; n < 7; ++n) run_below_best(bench, bench.host_link(n), {lanes, Speed::HDR});
  bench.sweeps(2min);
  CHECK(bench.open().size() == (lanes == 1 ? 3 : 0));

  // The two that are left do not become faults while the third is off.
  bench.set_link(bench.host_link(4), false);
  bench.sweeps(20min);
  CHECK(bench.open().size() == (lanes == 1 ? 3 : 0));
}

TEST_CASE("of several shards, just one reports a dead switch") {
  size_t incidents = 0;
  for (unsigned number = 1; number <= 3; ++number) {
    Bench bench("", {.mode = Mode::Health, .shard = {number, 3}});
    bench.sweep();
    bench.set_power(bench.uplink(4).node, false);
    bench.sweeps(2min);
    incidents += bench.open().size();
  }
  CHECK(incidents == 1);
}

}  // namespace
}  // namespace perfmgr::health
