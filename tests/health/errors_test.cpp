#include "perfmgr/health/clear_script.h"
#include "perfmgr/health/wording.h"
#include "storage/reader.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

using enum Counter;

std::string evidence_of(Bench& bench) {
  return evidence(bench.only(), storage::Reader(bench.path()).names());
}

TEST_CASE("old errors at first sight raise nothing") {
  Bench bench;
  for (const Counter counter : kErrorCounters) bench.grow(bench.uplink(4), counter, 14);
  bench.grow(bench.uplink(4), SymbolErrors, 60'000);
  bench.sweeps(5min);
  CHECK(bench.open().empty());
  CHECK(bench.database().integer("SELECT count(*) FROM health_memory") == 0);
}

TEST_CASE("a burst of symbol errors names the cable, the end and the rate at once") {
  Bench bench;
  bench.sweep();
  const PortKey adapter = bench.far(bench.host_link(5));
  bench.grow(adapter, SymbolErrors, 2000);
  bench.sweep();
  const Incident incident = bench.only();
  CHECK(incident.subject == bench.host_link(5));
  CHECK(incident.other == adapter);
  CHECK(incident.severity() == Severity::Critical);
  CHECK(incident.since == bench.now - 10s);
  CHECK(evidence_of(bench) ==
        bench.name(adapter) + " counted 2,000 symbol errors in 10s, a bit error rate of 1.0e-09.");
}

TEST_CASE("a count that is only a lower bound says so") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), SymbolErrors, 1'000'000);
  bench.sweep();
  CHECK_THAT(evidence_of(bench), mentions("counted at least 65,535 symbol errors"));
}

TEST_CASE("the same errors weigh more on a slower link") {
  Bench bench("{rules: {degraded: off}}");
  bench.set_rate(bench.uplink(4), {4, Speed::QDR});
  bench.sweep();
  // 180 an hour are 1.6e-12 at QDR, and 4e-13 at FDR10 with 12 lanes.
  bench.set_rate(bench.uplink(8), {12, Speed::FDR10});
  for (int minute = 0; minute < 60; ++minute) {
    bench.grow(bench.uplink(4), SymbolErrors, 3);
    bench.grow(bench.uplink(8), SymbolErrors, 3);
    bench.sweep(1min);
  }
  REQUIRE(bench.open().size() == 2);
  for (const Incident& incident : bench.open()) {
    CHECK((incident.severity() == Severity::Critical) == (incident.subject == bench.uplink(4)));
  }
}

TEST_CASE("a steady bit error rate is judged by the limits of the link's speed") {
  using enum Speed;
  const auto [speed, counter, rate, worst] = GENERATE(table<Speed, Counter, double, std::string>({
      {QDR, SymbolErrors, 7e-15, ""},
      {QDR, SymbolErrors, 1.7e-14, "warning"},
      {HDR, SymbolErrors, 4e-14, ""},
      {HDR, SymbolErrors, 7e-14, "warning"},
      {HDR, SymbolErrors, 1.3e-13, "critical"},
      {NDR, SymbolErrors, 4e-15, ""},
      {NDR, SymbolErrors, 7e-15, "warning"},
      {NDR, SymbolErrors, 1.3e-14, "critical"},
      {HDR, FecUncorrectableBlocks, 1.3e-13, "critical"},
      {NDR, FecUncorrectableBlocks, 4e-12, ""},
      {NDR, FecUncorrectableBlocks, 7e-12, "warning"},
      {NDR, FecUncorrectableBlocks, 1.3e-11, "critical"},
  }));
  CAPTURE(speed, counter, rate);
  Bench bench("{rules: {degraded: off}}");
  bench.set_rate(bench.uplink(4), {4, speed});
  bench.sweep();
  const double per_sweep = rate * LinkRate{4, speed}.data_bytes_per_second() * 8 * 1200;
  for (int sweep = 0; sweep < 72; ++sweep) {
    const uint64_t errors = uint64_t(per_sweep * (sweep + 1)) - uint64_t(per_sweep * sweep);
    if (counter == SymbolErrors) {
      bench.grow(bench.uplink(4), counter, errors);
    } else {
      bench.extra.details = {{bench.uplink(4), bench.now, 20min, counter, false, false, errors}};
    }
    bench.sweep(20min);
  }
  CHECK((bench.open().empty() ? "" : to_string(bench.only().severity())) == worst);
  CHECK(bench.closed().empty());
}

TEST_CASE("a burst of retransmissions on a good NDR link is no incident") {
  Bench bench;
  bench.set_rate(bench.uplink(4), {4, Speed::NDR});
  bench.sweep();
  bench.extra.details = {
      {bench.uplink(4), bench.now, 5min, FecUncorrectableBlocks, false, false, 3000}};
  bench.sweep();
  CHECK(bench.open().empty());
}

TEST_CASE("a sample that spans an outage is no evidence about a shorter window") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), RcvErrors, 200);
  bench.grow(bench.uplink(8), RcvErrors, 2000);
  bench.sweep(48h);
  CHECK(bench.only().subject == bench.uplink(8));
  CHECK(bench.only().severity() == Severity::Warning);
}

TEST_CASE("each error counter has its rule and its least count") {
  const auto [counter, rule, least] =
      GENERATE(table<Counter, Rule, uint64_t>({{SymbolErrors, Rule::BitErrorRate, 20},
                                               {RcvErrors, Rule::ReceiveErrors, 10},
                                               {LinkErrorRecoveries, Rule::LinkRecoveries, 3},
                                               {LocalLinkIntegrityErrors, Rule::LinkIntegrity, 1},
                                               {ExcessiveBufferOverruns, Rule::BufferOverruns, 1},
                                               {XmitDiscards, Rule::Discards, 1000},
                                               {XmitConstraintErrors, Rule::ConstraintErrors, 10},
                                               {RcvConstraintErrors, Rule::ConstraintErrors, 10}}));
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), counter, least - 1);
  bench.sweep();
  CHECK(bench.open().empty());
  bench.grow(bench.uplink(4), counter, 1);
  bench.sweep();
  CHECK(bench.only().rule() == rule);
  CHECK(bench.only().severity() == Severity::Warning);
}

TEST_CASE("uncorrectable FEC blocks are an incident, and corrected ones are not") {
  Bench bench;
  bench.sweep();
  bench.extra.details = {
      {bench.uplink(4), bench.now, 5min, FecCorrectedBlocks, false, false, 900'000},
      {bench.uplink(8), bench.now, 5min, FecUncorrectableBlocks, false, false, 75}};
  bench.sweep();
  CHECK(bench.only().subject == bench.uplink(8));
  CHECK(bench.only().rule() == Rule::FecUncorrectable);
}

TEST_CASE("discards are weighed against traffic where it is known") {
  Bench bench("", {.mode = Mode::Profile});
  bench.sweep();
  for (const size_t host : {4, 8}) bench.grow(bench.uplink(host), XmitDiscards, 1500);
  bench.grow(bench.uplink(4), XmitPackets, 2'000'000'000);
  bench.grow(bench.uplink(8), XmitPackets, 148'500);
  bench.sweep(5min);
  CHECK(bench.only().subject == bench.uplink(8));
  CHECK_THAT(evidence_of(bench), mentions("1,500 discards in 5m, 1 in 100 of its packets"));
}

TEST_CASE("errors at both ends and of several kinds are one incident") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.uplink(4), RcvErrors, 50);
  bench.grow(bench.far(bench.uplink(4)), SymbolErrors, 5000);
  bench.sweep();
  CHECK(bench.only().rule() == Rule::BitErrorRate);
  CHECK(main_findings(bench.only()).size() == 2);
  CHECK(bench.notices() == std::vector<std::string>{"opened critical"});
}

TEST_CASE("remote physical errors point to the cable that they come from") {
  Bench bench("{rules: {remote-physical-errors: {warning: {count: 10}}}}");
  bench.sweep();
  const PortKey middle = bench.far(bench.uplink(4));
  const PortKey next_leaf = bench.uplink(8);
  const PortKey host = bench.far(bench.host_link(9));
  REQUIRE(bench.far(next_leaf).node == middle.node);
  bench.grow(middle, RcvErrors, 500);
  bench.grow(next_leaf, RcvRemotePhysicalErrors, 400);
  bench.grow(host, RcvRemotePhysicalErrors, 300);
  bench.sweep();
  CHECK(bench.only().findings.front().related == std::vector{next_leaf, host});
  CHECK_THAT(evidence_of(bench), mentions(bench.name(host) + " only echo this"));

  // With a threshold of their own, those that have no known source are reported.
  bench.grow(bench.far(bench.host_link(20)), RcvRemotePhysicalErrors, 300);
  bench.sweep();
  CHECK(bench.open().size() == 2);
}

TEST_CASE("a counter that echoes have filled is reported only once their cable is mended") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.far(bench.uplink(4)), RcvErrors, 50'000);
  bench.grow(bench.uplink(8), RcvRemotePhysicalErrors, 70'000);
  bench.sweeps(30min, 10min);
  CHECK(bench.only().rule() == Rule::ReceiveErrors);
  bench.sweeps(1h, 10min);
  CHECK(bench.only().rule() == Rule::BlindPorts);
}

TEST_CASE("errors while a link retrains are not judged") {
  Bench bench;
  bench.sweep();
  const PortKey port = bench.host_link(5);
  bench.grow(port, LinkDowned, 1);
  bench.grow(port, SymbolErrors, 9000);
  bench.sweep();
  bench.grow(port, LinkErrorRecoveries, 9);
  bench.sweeps(1min, 10s);
  CHECK(bench.open().empty());
  bench.grow(port, SymbolErrors, 9000);
  bench.sweep();
  CHECK(bench.only().subject == port);
}

TEST_CASE("counters found stuck are one warning, with a script, until they are cleared") {
  Bench bench("", {.mode = Mode::Profile});
  bench.grow(bench.host_link(5), SymbolErrors, 65535);
  bench.grow(bench.uplink(8), XmitDiscards, 65535);
  bench.sweep();
  bench.restart();
  bench.sweeps(5min);
  CHECK(bench.only().rule() == Rule::BlindPorts);
  CHECK_THAT(evidence_of(bench), mentions("2 ports cannot show new errors"));

  storage::Reader reader(bench.path());
  const std::string script = clear_script(reader.ledger(), bench.fabric, reader.names(), {});
  const auto lid = [&](PortKey port) { return raw(bench.fabric.port(port)->lid); };
  CHECK_THAT(script, mentions(fmt::format("\nperfquery -R {} 2 0x1  #", lid(bench.host_link(5)))));
  CHECK_THAT(script, mentions(fmt::format("\nperfquery -R {} 5 0x40  #", lid(bench.uplink(8)))));

  bench.clear(bench.host_link(5), SymbolErrors);
  bench.clear(bench.uplink(8), XmitDiscards);
  bench.sweeps(3min);
  CHECK(bench.notices() == std::vector<std::string>{"opened warning", "resolved warning"});
}

TEST_CASE("a physical-error counter that sticks while watched keeps its cable's incident open") {
  Bench bench;
  bench.grow(bench.uplink(4), SymbolErrors, 65534);
  bench.sweep();
  bench.grow(bench.uplink(4), SymbolErrors, 1);
  bench.sweep();
  bench.restart();
  bench.sweeps(3h, 20min);
  CHECK(bench.only().rule() == Rule::CounterStuck);
  CHECK(bench.only().subject == bench.uplink(4));
  bench.clear(bench.uplink(4), SymbolErrors);
  bench.sweeps(3min);
  CHECK(bench.open().empty());
}

TEST_CASE("a counter that fills during a reboot is blind, but not the cable's fault") {
  Bench bench;
  bench.sweep();
  bench.grow(bench.host_link(5), LinkDowned, 1);
  bench.grow(bench.host_link(5), SymbolErrors, 70'000);
  bench.sweep();
  CHECK(bench.only().rule() == Rule::BlindPorts);
}

TEST_CASE("a stuck PortXmitWait is never an incident") {
  Bench bench("", {.mode = Mode::Profile});
  bench.grow(bench.uplink(4), XmitWait, UINT64_MAX);
  bench.sweep();
  bench.grow(bench.uplink(8), XmitWait, UINT64_MAX);
  bench.sweeps(3min);
  CHECK(bench.open().empty());
}

}  // namespace
}  // namespace perfmgr::health
