// The rules on readings that are written by hand, where the simulator cannot give them.
#include "fabric/cable_health.h"
#include "fabric/phy.h"
#include "tests/health/bench.h"
#include "tests/support/catch.h"

namespace perfmgr::health {
namespace {

// A sweep five minutes on, with that much of a 4xNDR link's bits and these raw errors in them.
void read_errors(Bench& bench, PortKey port, double raw_rate) {
  const double bits = 425e9 * 300;
  bench.extra.details = {
      {port, bench.now + 5min, 5min, Counter::RcvBits, false, false, uint64_t(bits)},
      {port, bench.now + 5min, 5min, Counter::RawBitErrors, false, false,
       uint64_t(bits * raw_rate)}};
  bench.sweep(5min);
  bench.extra.details.clear();
}

void read(Bench& bench, PortKey subject, std::vector<PropertyValue> properties,
          std::vector<GaugeValue> gauges = {}) {
  bench.extra.slow_readings.push_back({.subject = subject,
                                       .time = bench.now + 10s,
                                       .gauges = std::move(gauges),
                                       .properties = std::move(properties)});
  bench.sweep();
  bench.extra.slow_readings.clear();
}

Bench& with_ndr(Bench& bench) {
  for (Node& node : bench.fabric.nodes()) {
    for (Port& port : node.ports) {
      port.rate = {4, Speed::NDR};
      port.supported = port.enabled = RateChoices::only(port.rate);
    }
  }
  bench.sweep();
  return bench;
}

TEST_CASE("equipment: the limit of raw errors goes by FEC and medium") {
  const auto [fec, medium, limit] = GENERATE(
      table<const char*, std::string_view, double>({{"LL-RS(272,257)+PLR", kPassiveCopper, 5e-7},
                                                    {"LL-RS(272,257)+PLR", kTransceiver, 5e-6},
                                                    {"RS(544,514)", kActiveCopper, 5e-8}}));
  const double share = GENERATE(0.9, 1.1);
  Bench bench;
  const PortKey port = with_ndr(bench).uplink(4);
  read(bench, port,
       {{Property::FecMode, std::string(fec)}, {Property::CableMedium, std::string(medium)}});
  bench.restart();
  for (int i = 0; i < 21; ++i) read_errors(bench, port, limit * share);
  CHECK(bench.open().empty());  // the limits are for 125 minutes
  for (int i = 0; i < 6; ++i) read_errors(bench, port, limit * share);
  CHECK(bench.open().size() == (share > 1));
}

TEST_CASE("equipment: uncorrectable blocks are judged by the link's real FEC") {
  const bool retransmits = GENERATE(true, false);
  Bench bench;
  const PortKey port = with_ndr(bench).uplink(4);
  read(bench, port,
       {{Property::FecMode, std::string(retransmits ? "RS(544,514)+PLR" : "RS(544,514)")}});
  bench.extra.details = {
      {port, bench.now + 5min, 5min, Counter::FecUncorrectableBlocks, false, false, 1000}};
  bench.sweep(5min);
  CHECK(bench.open().empty() == retransmits);
}

TEST_CASE("equipment: zeros that mean 'not measured' raise nothing") {
  Bench bench;
  bench.sweep();
  const PortKey port = bench.uplink(4);
  std::vector<PropertyValue> zeros;
  for (const Property limit : kModuleLimits) zeros.push_back({limit, 0.0});
  read(bench, port, zeros,
       {{Gauge::ModuleTemperature, 4000}, {Gauge::RxPower1, -100}, {Gauge::LaserBias1, 700}});
  const std::vector<PropertyValue> limits{
      {Property::ModuleTemperatureLow, 5.0}, {Property::ModuleTemperatureHigh, 80.0},
      {Property::RxPowerLow, -8.0},          {Property::RxPowerHigh, 5.0},
      {Property::LaserBiasLow, 2.0},         {Property::LaserBiasHigh, 12.0}};
  read(bench, port, limits,
       {{Gauge::ModuleTemperature, 0}, {Gauge::RxPower1, -4000}, {Gauge::LaserBias1, 0}});
  CHECK(bench.open().empty());
  read(bench, port, limits, {{Gauge::LaserBias1, 100}});
  CHECK(bench.only().rule() == Rule::ModuleLight);
}

TEST_CASE("equipment: readings that a failed commit repeats are no change of cable") {
  Bench bench;
  bench.sweep();
  const PortKey port = bench.uplink(4);
  read(bench, port, {{Property::ModuleSerial, std::string("A")}});
  bench.refuse(Bench::Refusal::AtTheEnd);
  for (const char* serial : {"A", "B", "B"}) {
    bench.extra.slow_readings.push_back(
        {.subject = port,
         .time = bench.now + 10s,
         .properties = {{Property::ModuleSerial, std::string(serial)}}});
    bench.sweep();
  }
  bench.refuse(Bench::Refusal::Never);
  bench.sweep();
  CHECK(bench.database().integer("SELECT count(*) FROM events WHERE kind LIKE 'cable_%'") == 1);
}

TEST_CASE("equipment: the ends of a split cable share a serial number, and have not moved") {
  Bench bench;
  bench.sweep();
  const std::vector ends{bench.host_link(4), bench.host_link(5), bench.far(bench.host_link(4)),
                         bench.far(bench.host_link(5))};
  for (const char* serial : {"A", "B"}) {
    for (const PortKey end : ends)
      read(bench, end, {{Property::ModuleSerial, std::string(serial)}});
  }
  CHECK(bench.database().integer("SELECT count(*) FROM events WHERE kind = 'cable_moved'") == 0);
  CHECK(bench.database().integer("SELECT count(*) FROM events WHERE kind = 'cable_replaced'") == 4);
}

TEST_CASE("equipment: drops that a device's uptime explains are no flapping") {
  const bool rebooted = GENERATE(true, false);
  Bench bench;
  bench.sweep();
  const PortKey port = bench.host_link(4), host = bench.far(port);
  for (int i = 0; i < 4; ++i) {
    for (const PortKey end : {port, host}) bench.grow(end, Counter::LinkDowned, 1);
    bench.sweep();
    read(bench, {host.node, 0}, {}, {{Gauge::Uptime, rebooted ? 30 : 50'000 + i * 3600}});
    bench.sweeps(1h, 10min);
  }
  CHECK((bench.open().size() + bench.closed().size() == 0) == rebooted);
}

}  // namespace
}  // namespace perfmgr::health
