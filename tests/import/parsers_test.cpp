#include "perfmgr/import/parsers.h"

#include "base/file.h"
#include "base/units.h"
#include "fabric/properties.h"
#include "tests/support/catch.h"

namespace perfmgr::imports {
namespace {

constexpr Guid kLeaf{0x0002c90000a00010}, kGpu01{0x0002c90000b00010};

std::string seed(const std::string& name) {
  return read_text_file("tests/fuzz/seeds/" + name, 1'000'000);
}

Parsed parse(Parsed (*parser)(TextFile&), std::string text) {
  TextFile file("file", std::move(text));
  return parser(file);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

const Reading& reading_of(const Snapshot& snapshot, PortKey port) {
  return snapshot.readings.at(std::ranges::find(snapshot.readings, port, &Reading::port) -
                              snapshot.readings.begin());
}

std::optional<double> gauge(const Snapshot& snapshot, PortKey subject, Gauge wanted) {
  for (const GaugeValue& each : snapshot.levels.at(subject).gauges) {
    if (each.gauge == wanted) return each.value * info(wanted).scale;
  }
  return {};
}

PropertyContent property(const Snapshot& snapshot, PortKey subject, Property wanted) {
  for (const PropertyValue& each : snapshot.levels.at(subject).properties) {
    if (each.property == wanted) return each.value;
  }
  return {};
}

}  // namespace

TEST_CASE("db_csv gives the fabric, its counters, labels, firmware and managers") {
  const Parsed parsed = parse(parse_db_csv, seed("db_csv/ndr"));
  const Snapshot& snapshot = parsed.snapshot;
  CHECK(format_utc(parsed.time.value()) == "2026-11-03T08:15:00.000Z");
  const Port& port = *snapshot.topology.port({kLeaf, 20});
  CHECK(port.far_end == PortKey{kGpu01, 1});
  CHECK(to_string(port.rate) == "4xNDR");
  CHECK(port.lid == Lid{1});
  CHECK(snapshot.topology.node(kLeaf)->wait_tick == 7);
  CHECK(snapshot.readings.size() == 6);
  CHECK(reading_of(snapshot, {kGpu01, 1}).values[Counter::SymbolErrors] == 2500);
  CHECK(reading_of(snapshot, {kGpu01, 1}).values[Counter::XmitBytes] == 53'800'000'000'000);
  CHECK(reading_of(snapshot, {kGpu01, 1}).present == kSweptCounters);
  CHECK(property(snapshot, {kLeaf, 20}, Property::PortLabel) == PropertyContent("1/10/2"));
  CHECK(property(snapshot, {kGpu01, 0}, Property::Firmware) == PropertyContent("28.40.1000"));
  CHECK(gauge(snapshot, {kLeaf, 0}, Gauge::SwitchTemperature) == 61);
  CHECK(snapshot.managers == SubnetManagers{{{kLeaf, 0}, Lid{1}, ManagerState::Master, 12}});
}

TEST_CASE("another version has other tables and columns, in another order") {
  const Parsed parsed = parse(parse_db_csv, seed("db_csv/old"));
  const Snapshot& snapshot = parsed.snapshot;
  const PortKey host{Guid{0xb0}, 2}, leaf{Guid{0xa0}, 7};
  CHECK(!parsed.time);
  CHECK(!snapshot.managers);
  CHECK(snapshot.topology.origin == host);
  CHECK(snapshot.topology.node(host.node)->description == "n1 \"rev, 2\" HCA-1");
  CHECK(to_string(snapshot.topology.port(leaf)->rate) == "1xFDR10");
  CHECK(snapshot.topology.port(leaf)->state == PortState::Init);
  CHECK(snapshot.readings.size() == 2);
  CHECK(reading_of(snapshot, leaf).wide == CounterSet{Counter::XmitBytes});
  CHECK(reading_of(snapshot, leaf).values[Counter::LinkDowned] == 255);
  CHECK(reading_of(snapshot, host).present ==
        CounterSet{Counter::XmitBytes, Counter::XmitDiscards, Counter::XmitWait});
  CHECK(reading_of(snapshot, host).values[Counter::XmitBytes] == 7);
  CHECK(property(snapshot, host, Property::ModuleSerial) == PropertyContent("EX7"));
  CHECK_THAT(parsed.notes.at(0), mentions("Left out 1 row"));
}

TEST_CASE("a broken db_csv is refused with the line and the cause") {
  const std::string good = seed("db_csv/old");
  const std::vector<std::pair<std::string, std::string>> cases{
      {good.substr(0, good.find("0xa0,0xa0,8,0") + 5), "file:23: the file ends inside the table"},
      {good.substr(good.find("START_NODES")), "ends without the table LINKS"},
      {good + good, "file:32: the table LINKS comes twice"},
      {replaced(good, "END_NODES", ""), "file:12: END_NODES is missing"},
      {replaced(good, "0xb0,2,0xa0,7", "0xb0,2,0xc0,7"), "file:3: the node 0x00000000000000c0"},
      {replaced(good, "0xb0,2,0xa0,7", "0xb0,3,0xa0,7"),
       "file:3: 0x00000000000000b0 has no port 3"},
      {replaced(good, "0xb0,2,0xa0,7", "0xb0,2,0xa0"), "file:3: the row has 3 values"},
      {replaced(good, "PortNum2", "Other"), "no column 'portnum2'"},
      {replaced(good, "0x0000000200000000", "8.59E+09"),
       "file:22: port_xmit_data_extended is '8.59E+09'"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH(parse(parse_db_csv, each.first), mentions(each.second));
  }
}

TEST_CASE("a module's values that mean 'not measured' are unknown") {
  const Snapshot snapshot = parse(parse_cables, seed("cables/ndr")).snapshot;
  CHECK(gauge(snapshot, {kLeaf, 20}, Gauge::ModuleTemperature) == 58);
  CHECK(property(snapshot, {kLeaf, 1}, Property::ModuleSerial) == PropertyContent("EX0000003"));
  CHECK(snapshot.levels.at({kLeaf, 1}).gauges.empty());
  CHECK(property(snapshot, {kLeaf, 1}, Property::CableLength) == PropertyContent(2.0));
  CHECK(property(snapshot, {kLeaf, 1}, Property::CableMedium) == PropertyContent("passive copper"));
  CHECK(property(snapshot, {kLeaf, 1}, Property::ModuleTemperatureHigh) == PropertyContent());
  CHECK(property(snapshot, {kLeaf, 1}, Property::RxPowerLow) == PropertyContent());
  CHECK(property(snapshot, {kLeaf, 20}, Property::RxPowerLow) == PropertyContent(-6.0));
  CHECK(!gauge(snapshot, {kLeaf, 20}, Gauge::RxPower1));
  for (const char* light : {"0.501 mW, -3.000 dBm", "-3.000 mW, 0.501 dBm"}) {
    const std::string lit = replaced(seed("cables/ndr"), "-999.999 mW, 0.000 dBm", light);
    CHECK(gauge(parse(parse_cables, lit).snapshot, {kLeaf, 20}, Gauge::RxPower1) == -3);
  }
  const std::string text = seed("cables/ndr");
  CHECK_THROWS_WITH(parse(parse_cables, text.substr(0, text.find("EX0000003") + 4)),
                    mentions("cut short"));
}

TEST_CASE("bit errors are taken only where they give the device's own rates") {
  std::string table = "START_PHY_DB16\nNodeGuid,PortNum";
  for (int i = 0; i <= 18; ++i) table += ",field" + std::to_string(i);
  table +=
      "\n0xa0,7,9,1000000000000,0,0,500,500,0,1000,0,0,0,0,2,9,3,12,15,255,3"
      "\n0xb0,2,9,1000000000000,0,0,500,500,0,1000,0,0,0,0,2,5,3,12,15,255,3\nEND_PHY_DB16\n";
  const Parsed parsed = parse(parse_db_csv, seed("db_csv/old") + table);
  REQUIRE(parsed.snapshot.details.size() == 1);
  CHECK(parsed.snapshot.details[0].counters ==
        std::vector<CounterValue>{{Counter::RcvBits, false, 1'000'000'000'000},
                                  {Counter::RawBitErrors, false, 2000},
                                  {Counter::EffectiveBitErrors, false, 3},
                                  {Counter::PhySymbolErrors, false, 0}});
  CHECK_THAT(parsed.notes.at(0), mentions("1 row of PHY_DB16"));
}

TEST_CASE("forwarding tables are read as each tool writes them") {
  const std::string text = seed("routes/all");
  CHECK(parse(parse_routes, text).snapshot.routes ==
        std::map<Guid, ForwardingTable>{{Guid{0xa1}, {{255, 0, 255, 12}}},
                                        {Guid{0xa2}, {{255, 10}}},
                                        {Guid{0xa3}, {{255, 255, 8}}},
                                        {Guid{0xa4}, {{255, 255, 9}}}});
  CHECK_THROWS_WITH(parse(parse_routes, text.substr(0, text.find("2 valid"))),
                    mentions("file:5:") && mentions("cut short"));
}

TEST_CASE("a time's zone is heeded") {
  CHECK(parse_stamp("2026-11-03 16:15:00 CST +0800") == parse_stamp("2026-11-03 08:15:00 UTC"));
  CHECK(parse_stamp("2026-11-03 05:15:00 -03 -0300") == parse_stamp("2026-11-03 08:15:00 UTC"));
  CHECK(!parse_stamp("03/11/2026"));
}

}  // namespace perfmgr::imports
