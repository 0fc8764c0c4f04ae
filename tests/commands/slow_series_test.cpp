#include "fabric/properties.h"
#include "perfmgr/commands/catalogue.h"
#include "tests/commands/recording.h"
#include "tests/support/catch.h"

namespace perfmgr::test {

using namespace commands;
using namespace std::chrono_literals;
using enum Counter;
using Json = nlohmann::json;

TEST_CASE("a detail counter reads as stuck, as zero or as unknown") {
  Recording recording;
  const Time time = recording.now + 1ms;
  recording.details = {{{kLeaf, 1}, time, 10s, FecUncorrectableBlocks, false, true, 0},
                       {{kLeaf, 2}, time, 10s, FecUncorrectableBlocks, false, false, 0}};
  recording.sweep(3);
  const auto first_row = [&](const char* port) {
    const Given given{{"selector", port}, {"counters", "fec_uncorrectable_blocks"}};
    return recording.json(history_command(), given)["history"][0];
  };
  CHECK(first_row("leaf:1")["fec_uncorrectable_blocks"].is_null());
  CHECK(first_row("leaf:1")["flags"] == Json{"saturated:fec_uncorrectable_blocks"});
  CHECK(first_row("leaf:2")["fec_uncorrectable_blocks"] == 0);
  CHECK(first_row("node2")["fec_uncorrectable_blocks"].is_null());

  const Json stuck = recording.json(errors_command(), {{"selector", "leaf"}})["details"];
  REQUIRE(stuck.size() == 1);
  CHECK(stuck[0]["count"].is_null());
  CHECK(stuck[0]["flags"] == Json{"saturated:count"});
  CHECK(recording.json(errors_command())["notes"].dump().find("detail counter is stuck") !=
        std::string::npos);
  const Json rows = recording.json(export_command(), {{"counters", "details"}})["details"];
  REQUIRE(rows.size() == 1);
  CHECK(rows[0]["delta"].is_null());
}

TEST_CASE("errors does not deny growth above a table of uncorrectable blocks") {
  Recording recording;
  recording.details = {
      {{kLeaf, 1}, recording.now + 1ms, 10s, FecUncorrectableBlocks, false, false, 9}};
  recording.sweep(3);
  CHECK(recording.text(errors_command()).find("No error count grew") == std::string::npos);
}

TEST_CASE("errors does not deny growth of corrected blocks that are stuck") {
  Recording recording;
  recording.details = {{{kLeaf, 1}, recording.now + 1ms, 10s, FecCorrectedBlocks, false, true, 0}};
  recording.sweep(3);
  for (const Given& given : {Given{{"counters", "fec_corrected_blocks"}},
                             Given{{"counters", "fec_corrected_blocks"}, {"stuck", "true"}}}) {
    CHECK(recording.text(errors_command(), given).find("is unknown") != std::string::npos);
  }
}

TEST_CASE("every gauge and property is in history and export") {
  Recording recording;
  const auto subject = [](Owner owner) { return PortKey{kLeaf, uint8_t(owner == Owner::Port)}; };
  for (const int32_t steps : {100, 400, 100}) {
    for (const GaugeInfo& row : all_gauges()) {
      recording.slow_readings.push_back({.subject = subject(row.owner),
                                         .time = recording.now + 1ms,
                                         .gauges = {{row.gauge, steps}}});
    }
    for (const PropertyInfo& row : all_properties()) {
      recording.slow_readings.push_back({.subject = subject(row.owner),
                                         .time = recording.now + 1ms,
                                         .source = uint16_t(row.property),
                                         .properties = {{row.property, std::to_string(steps)}}});
    }
    recording.sweep();
  }
  for (const GaugeInfo& row : all_gauges()) {
    const std::string name(row.name);
    const Json step = recording.json(
        history_command(),
        {{"selector", "leaf"}, {"counters", name}, {"per", "all"}, {"step", "1d"}})["history"][0];
    CHECK(step[name] == in_units(row.gauge, 200));
    CHECK(step[name + "_greatest"] == in_units(row.gauge, 400));
    CHECK(step[name + "_last"] == in_units(row.gauge, 100));
    const Json readings = recording.json(export_command(), {{"counters", name}})["gauges"];
    REQUIRE(readings.size() == 3);
    CHECK(readings[1]["value"] == in_units(row.gauge, 400));
  }
  for (const PropertyInfo& row : all_properties()) {
    for (const Command& command : {history_command(), export_command()}) {
      const Json values =
          recording.json(command, {{"counters", std::string(row.name)}})["properties"];
      REQUIRE(values.size() == 3);
      CHECK(values[1]["value"] == "400");
      CHECK(values[2]["until"].is_null());
    }
  }
}

}  // namespace perfmgr::test
