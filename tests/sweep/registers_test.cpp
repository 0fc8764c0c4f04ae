// NVIDIA's registers, from the simulator's wire bytes to readings.
#include <set>

#include "fabric/phy.h"
#include "fabric/properties.h"
#include "tests/support/catch.h"
#include "tests/sweep/lab.h"

namespace perfmgr::test {
namespace {

using enum Counter;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;
using sim::Firmware;

// A lab at the default interval, which keeps the latest of every value and every vendor request.
struct RegisterLab : Lab {
  struct Request {
    Instant at;
    Lid lid;
    mad::Mad mad;
  };

  explicit RegisterLab(const sim::Settings& model = quiet(), Topology cabling = sim::fat_tree(4, 2))
      : Lab(model, std::move(cabling)) {
    settings.run.interval = 10s;
    fabric.on_request([this](const mad::Mad& mad, const mad::Address& to) {
      if (mad::question_of(mad).mad_class != mad::MadClass::Vendor) return;
      requests.push_back({clock.now(), to.lid, mad});
    });
  }

  static sim::Settings quiet() { return {.traffic = {.workload = sim::Workload::Silent}}; }

  void pass(Milliseconds time) {
    for (auto sweeps = time / settings.run.interval; sweeps > 0; --sweeps) take(record());
  }
  void take(const sweep::Result& result) {
    for (const SlowReading& reading : result.details) {
      for (const auto& [gauge, steps] : reading.gauges) {
        gauges[{reading.subject, gauge}] = in_units(gauge, steps);
      }
      for (const auto& [property, value] : reading.properties) {
        properties[{reading.subject, property}] = value;
      }
    }
  }
  std::string text(PortKey subject, Property property) {
    const auto* value = std::get_if<std::string>(&properties[{subject, property}]);
    return value ? *value : "";
  }
  std::map<Counter, uint64_t> counts(PortKey port) const { return details(port, kCounterCount); }
  size_t asked(PortKey port) {
    return std::ranges::count(requests, topology.port(port)->lid, &Request::lid);
  }
  // An optical cable, at the switch's end.
  PortKey optical(size_t n, double light_loss = 0.001) {
    const PortKey port = far_end(host(n));
    const double raw = fabric.error_rates(port).raw;
    fabric.fail_slowly(port, {{clock.wall() - 1s, clock.wall()}, raw, light_loss, 0});
    return port;
  }

  std::vector<Request> requests;
  std::map<std::pair<PortKey, Gauge>, double> gauges;
  std::map<std::pair<PortKey, Property>, PropertyContent> properties;
};

double raw_rate(std::map<Counter, uint64_t> counts) {
  return double(counts[RawBitErrors]) / double(counts[RcvBits]);
}

}  // namespace

TEST_CASE("registers: every port's error rate is its own, in both modes") {
  RegisterLab lab;
  lab.settings.run.mode = GENERATE(Mode::Profile, Mode::Health);
  lab.pass(11min);
  for (const PortKey port : lab.ports()) {
    auto counts = lab.counts(port);
    CHECK_THAT(raw_rate(counts), WithinRel(lab.fabric.error_rates(port).raw, 0.31));
    CHECK(double(counts[RcvBits]) > 2e11 * 300);
    CHECK(lab.text(port, Property::FecMode) == "LL-RS(271,257)+PLR");
    CHECK(lab.text(port, Property::ModuleSerial).substr(0, 9) ==
          lab.text(lab.far_end(port), Property::ModuleSerial).substr(0, 9));
    CHECK(lab.text(port, Property::ModuleSerial).starts_with("SC"));
  }
  CHECK(
      std::ranges::all_of(lab.requests, [](const auto& one) { return mad::only_reads(one.mad); }));
}

TEST_CASE("registers: no port goes more than five minutes without its error rates") {
  RegisterLab lab;
  std::map<PortKey, Time> last;
  for (int sweep = 0; sweep < 100; ++sweep) {
    for (const SlowReading& reading : lab.record().details) {
      if (reading.source != kBitErrorSource) continue;
      const auto earlier = last.find(reading.subject);
      if (earlier != last.end()) CHECK(reading.time - earlier->second < 301s);
      last[reading.subject] = reading.time;
    }
  }
  CHECK(last.size() == lab.ports().size());
}

TEST_CASE("registers: runs from cron read them all, and their growth") {
  RegisterLab lab;
  const PortKey port = lab.optical(1);
  for (int run = 0; run < 2; ++run) {
    lab.take(lab.run().record_last());
    lab.crash();
    lab.clock.sleep_until(lab.clock.now() + 5min);
  }
  auto counts = lab.counts(port);
  CHECK_THAT(raw_rate(counts), WithinRel(lab.fabric.error_rates(port).raw, 0.31));
  CHECK(counts[RcvCodewords] > 0);
  CHECK(counts[FecBlocksWith0Errors] > 0);
  CHECK(lab.gauges.contains({port, Gauge::RxPower4}));
  CHECK(lab.text({port.node, 0}, Property::Model) == "Simulated switch");
}

TEST_CASE("registers: on a large fabric, runs from cron take turns at all but the error rates") {
  RegisterLab lab(RegisterLab::quiet(), sim::fat_tree(16, 16));
  std::set<PortKey> known;
  for (int run = 0; run < 2; ++run) {
    const Instant start = lab.clock.now();
    size_t rates = 0, modules = 0;
    for (const SlowReading& reading : lab.run().record_last().details) {
      rates += reading.source == kBitErrorSource;
      if (!std::ranges::count(reading.properties, Property::CableMedium,
                              &PropertyValue::property)) {
        continue;
      }
      ++modules;
      known.insert(reading.subject);
    }
    CHECK(rates == lab.ports().size());
    CHECK(modules < lab.ports().size());
    lab.crash();
    lab.clock.sleep_until(start + 5min);
  }
  CHECK(known.size() == lab.ports().size());
}

TEST_CASE("registers: a cable shows that it is failing long before its first symbol error") {
  RegisterLab lab;
  const PortKey port = lab.far_end(lab.host(1));
  lab.settings.run.interval = 1min;
  lab.fabric.fail_slowly(port, {.period = {lab.clock.wall(), lab.clock.wall() + 2h}});
  lab.pass(3min);
  const double light = lab.gauges.at({port, Gauge::RxPower1});
  lab.pass(112min);
  CHECK(lab.gauges.at({port, Gauge::RxPower1}) < light - 2);
  CHECK(raw_rate(lab.counts(port)) > 1e-6);
  CHECK(lab.counts(port)[EffectiveBitErrors] > 0);
  CHECK(lab.counts(port)[PhySymbolErrors] == 0);
  lab.pass(12min);
  CHECK(lab.counts(port)[PhySymbolErrors] > 0);
}

TEST_CASE("registers: light is the same from firmware that ignores the request for microwatts") {
  std::vector<double> levels;
  for (const Firmware firmware : {Firmware::Current, Firmware::IgnoresMicrowatts}) {
    RegisterLab lab;
    const PortKey port = lab.optical(1, 6);
    lab.fabric.set_faults({.firmware = firmware});
    lab.pass(30s);
    levels.push_back(lab.gauges.at({port, nth(Gauge::RxPower1, 1)}));
    CHECK_THAT(std::get<double>(lab.properties[{port, Property::RxPowerLow}]),
               WithinAbs(-8.4, 0.5));
  }
  CHECK_THAT(levels[1], WithinAbs(levels[0], 0.6));
}

TEST_CASE("registers: zeros that mean 'not measured' give no reading") {
  RegisterLab lab;
  const PortKey port = lab.optical(1);
  lab.fabric.set_faults({.firmware = Firmware::MeasuresNothing});
  lab.pass(11min);
  CHECK(lab.gauges.empty());
  CHECK_FALSE(lab.counts(port).contains(RcvBits));
  CHECK(lab.properties.at({port, Property::ModuleTemperatureHigh}) == PropertyContent());
  CHECK(lab.text(port, Property::CableMedium) == kActiveOptical);
}

TEST_CASE("registers: a device that is silent or refuses gets one probe an hour at most") {
  RegisterLab lab;
  const Firmware firmware = GENERATE(Firmware::Silent, Firmware::Refuses);
  lab.settings.run.interval = 1min;
  lab.fabric.set_faults({.firmware = firmware});
  lab.pass(59min);
  // The subnet manager's adapter is asked only for what another device has given.
  for (const PortKey port : lab.ports()) CHECK(lab.asked(port) == (port == lab.host(0) ? 0 : 1));
  CHECK(lab.properties.empty());
  CHECK(lab.record().stats.timeouts == 0);
  lab.pass(3h);
  for (const PortKey port : lab.ports()) CHECK(lab.asked(port) == (port == lab.host(0) ? 0 : 2));
}

TEST_CASE("registers: none is asked of another vendor, or of a device that announces none") {
  Topology cabling = sim::fat_tree(4, 2);
  Node& foreign = cabling.nodes().front();
  foreign.vendor_id = 0x1175;
  RegisterLab lab({.hardware = sim::Hardware::NoIetf}, cabling);
  lab.pass(10min);
  CHECK(lab.asked({foreign.guid, 1}) == 0);
  CHECK_FALSE(lab.requests.empty());
  for (const auto& request : lab.requests) {
    REQUIRE(mad::question_of(request.mad).attribute == mad::kGeneralInfo);
  }
}

TEST_CASE("registers: silent adapters do not hold up other background queries") {
  RegisterLab lab(RegisterLab::quiet(), sim::fat_tree(16, 16));
  lab.sweep.optional.interval = 20s;
  lab.fabric.set_faults({.firmware = Firmware::Silent});
  std::set<PortKey> read;
  for (int sweep = 0; sweep < 4; ++sweep) {
    for (const SlowReading& reading : lab.record().details) read.insert(reading.subject);
  }
  CHECK(read.size() == lab.ports().size());
  CHECK(lab.requests.size() > 100);
}

TEST_CASE("registers: on a bad wire they cost the sweep hardly any readings, and no count") {
  const sim::ReplyFaults faults = GENERATE(values<sim::ReplyFaults>(
      {{.loss = 0.2}, {.delay = 600ms}, {.late = 0.2}, {.busy = 0.3}, {.never_completes = 0.1}}));
  std::array<double, 2> readings{};
  for (const bool on : {false, true}) {
    Lab lab;
    if (!on) lab.sweep.registers = sweep::RegisterGroups::none();
    lab.record();
    lab.fabric.set_faults(faults);
    for (int sweep = 0; sweep < 100; ++sweep) readings[on] += lab.record().stats.ports_read;
    lab.fabric.set_faults({});
    lab.record(10);
    CHECK(lab.inexact_counts() == kNoFaults);
  }
  CHECK(readings[true] > 0.9 * readings[false]);
}

TEST_CASE("registers: each group can be turned off, and the key is sent") {
  sim::Settings model = RegisterLab::quiet();
  model.vs_key = 0xFEED;
  RegisterLab lab(model);
  lab.sweep.vs_key = model.vs_key;
  lab.sweep.registers = sweep::RegisterGroups::none();
  const bool sensors = lab.sweep.registers.sensors = GENERATE(false, true);
  lab.pass(1min);
  CHECK(lab.requests.empty() == !sensors);
  CHECK(lab.gauges.contains({{lab.switch_node(0), 0}, Gauge::SwitchTemperature}) == sensors);
  for (const auto& [key, value] : lab.gauges) CHECK(info(key.second).owner == Owner::Device);
  CHECK(lab.text({lab.switch_node(0), 0}, Property::Firmware).empty());
}

TEST_CASE("registers: a drop's reason and a new cable are known promptly") {
  RegisterLab lab;
  const PortKey host = lab.host(1), port = lab.far_end(host);
  lab.pass(1min);
  const std::string serial = lab.text(port, Property::ModuleSerial);
  lab.fabric.replace_cable(port, 1min);
  lab.pass(30s);
  CHECK(lab.text(port, Property::DropReason) == "cable unplugged");
  CHECK(lab.text(port, Property::DropBlame) == kThisEnd);
  CHECK(lab.text(port, Property::CableMedium) == kUnplugged);
  CHECK(lab.text(port, Property::ModuleSerial).empty());
  lab.pass(130s);
  CHECK(lab.text(host, Property::DropReason) == "far end: cable unplugged");
  CHECK(lab.text(host, Property::DropBlame) == kFarEnd);
  CHECK(lab.text(port, Property::ModuleSerial) > serial);
}

TEST_CASE("registers: cables that change places take their serial numbers and faults along") {
  RegisterLab lab;
  const PortKey one = lab.far_end(lab.host(1)), other = lab.far_end(lab.host(2));
  lab.fabric.fail_slowly(one, {.period = {lab.clock.wall(), lab.clock.wall() + 1s}});
  lab.pass(1min);
  const std::string serial = lab.text(one, Property::ModuleSerial);
  lab.fabric.swap_cables(one, other);
  const uint64_t errors = lab.fabric.total(one, SymbolErrors);
  lab.pass(1min);
  CHECK(lab.text(other, Property::ModuleSerial) == serial);
  CHECK(lab.fabric.total(one, SymbolErrors) == errors);
  CHECK(lab.fabric.total(other, SymbolErrors) > 0);
}

TEST_CASE("registers: the module of a flapping link is read minutes apart") {
  RegisterLab lab;
  const PortKey port = lab.far_end(lab.host(1));
  lab.pass(1min);
  lab.fabric.flap(port, 60, 1s, 10s);
  size_t modules = 0, reasons = 0;
  for (int sweep = 0; sweep < 60; ++sweep) {
    for (const SlowReading& reading : lab.record().details) {
      if (reading.subject != port || reading.properties.empty()) continue;
      modules += reading.properties[0].property == Property::CableMedium;
      reasons += reading.properties[0].property == Property::DropReason;
    }
  }
  CHECK(modules >= 4);
  CHECK(modules <= 6);
  CHECK(reasons > 50);
}

TEST_CASE("registers: uptime falls at a reboot, but not at a flap") {
  RegisterLab lab;
  const PortKey rebooted = lab.host(1), flapped = lab.host(2);
  lab.pass(6min);
  lab.fabric.reboot(rebooted.node, {20s});
  lab.fabric.flap(flapped, 1, 20s, 20s);
  lab.gauges.clear();
  lab.pass(90s);
  CHECK(lab.gauges.at({{rebooted.node, 0}, Gauge::Uptime}) < 70);
  CHECK(lab.gauges.at({{flapped.node, 0}, Gauge::Uptime}) > 86'400);
  CHECK(lab.text(lab.far_end(rebooted), Property::DropReason) == "far end: reset");
  lab.pass(6min);
  CHECK_THAT(raw_rate(lab.counts(rebooted)), WithinRel(lab.fabric.error_rates(rebooted).raw, 0.31));
}

TEST_CASE("registers: a hot switch, a hot module and a failed fan") {
  RegisterLab lab;
  const PortKey port = lab.far_end(lab.host(1)), chassis{port.node, 0};
  lab.fabric.set_module_temperature(port, 85);
  lab.pass(30s);
  CHECK(lab.gauges.at({chassis, Gauge::FailedFans}) == 0);
  CHECK_THAT(lab.gauges.at({port, Gauge::ModuleTemperature}), WithinAbs(85, 2));
  CHECK(lab.properties[{port, Property::ModuleTemperatureHigh}] == PropertyContent(80.0));
  lab.fabric.set_switch_temperature(port.node, 97);
  lab.fabric.set_fan_failed(port.node, 3);
  lab.pass(16min);
  CHECK(lab.gauges.at({chassis, Gauge::SwitchTemperature}) == 97);
  CHECK(lab.gauges.at({chassis, Gauge::FailedFans}) == 1);
  CHECK(lab.gauges.at({chassis, nth(Gauge::Fan0, 3)}) == 0);
  CHECK(lab.gauges.at({chassis, nth(Gauge::Fan0, 6)}) > 5000);
  CHECK(lab.text(chassis, Property::FailedFanList) == "3");
}

TEST_CASE("registers: the second port of a cage has its own label and lanes") {
  Topology cabling = sim::fat_tree(4, 2);
  for (Node& node : cabling.nodes()) {
    if (node.is_switch()) node.device_id = 0xD2F2;
  }
  RegisterLab lab(RegisterLab::quiet(), cabling);
  const PortKey port = lab.optical(1);
  REQUIRE(port.number == 2);
  lab.pass(30s);
  CHECK(lab.text(port, Property::PortLabel) == "1/1/2");
  CHECK(lab.text({port.node, 3}, Property::PortLabel) == "1/2/1");
  CHECK(lab.gauges.contains({port, Gauge::RxPower1}));
}

TEST_CASE("registers: the count of bits may wrap, and its fall shows that all were cleared") {
  const auto growth = [](std::array<uint64_t, 2> before, std::array<uint64_t, 2> after) {
    const auto reading = [](std::array<uint64_t, 2> values) {
      return SlowReading{
          .counters = {{RcvBits, false, values[0]}, {RawBitErrors, false, values[1]}}};
    };
    sweep::DetailDiffer differ([&](PortKey, uint16_t) { return reading(before); });
    SweepRecord record;
    differ.difference(std::vector{reading(after)}, {}, record);
    return std::array{record.details.at(0).delta, record.details.at(1).delta};
  };
  CHECK(growth({UINT64_MAX - 99, 7}, {900, 9}) == std::array<uint64_t, 2>{1000, 2});
  CHECK(growth({5000, 7}, {900, 9}) == std::array<uint64_t, 2>{900, 9});
}

TEST_CASE("registers: the simulator's spread of error rates is that of a real fabric") {
  VirtualClock clock(Time(1'800'000'000s));
  const Topology topology = sim::fat_tree(28, 26);
  sim::Fabric fabric(topology, clock, {.wear = {.real_spread = true}, .audit = false});
  double ports = 0, raw = 0, effective = 0, worst = 0;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      const sim::ErrorRates rates = fabric.error_rates({node.guid, port.number});
      ++ports;
      raw += rates.raw > 1e-6;
      effective += rates.effective > 1e-14;
      worst += rates.effective > 1e-12;
    }
  }
  CHECK_THAT(raw / ports, WithinRel(70 / 30458.0, 0.3));
  CHECK_THAT(effective / ports, WithinRel(291 / 30458.0, 0.2));
  CHECK_THAT(worst / ports, WithinRel(26 / 30458.0, 0.5));
}

}  // namespace perfmgr::test
