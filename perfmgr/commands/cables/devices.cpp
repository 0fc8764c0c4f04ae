#include <algorithm>
#include <unordered_set>

#include "naming/host_list.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/listing.h"
#include "perfmgr/history/groups.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/last_values.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr std::array kShown{Property::Model,        Property::PartNumber,
                            Property::SerialNumber, Property::Firmware,
                            Property::Psid,         Property::SwitchTemperatureHigh,
                            Property::FailedFanList};

struct Device {
  const Node* node;
  std::array<Cell, kShown.size()> properties;
  std::optional<Time> booted;
  std::optional<Milliseconds> uptime;
  std::optional<double> temperature;
  std::optional<int32_t> failed_fans;
  std::vector<Row> fans;

  Cell& operator[](Property property) {
    return properties[std::ranges::find(kShown, property) - kShown.begin()];
  }
};

void take_level(Device& device, GaugeValue level, Time time) {
  if (level.gauge == Gauge::Uptime) {
    device.uptime = std::chrono::seconds(level.value);
    device.booted = std::chrono::floor<std::chrono::seconds>(time) - *device.uptime;
  } else if (level.gauge == Gauge::SwitchTemperature) {
    if (level.value != 0) device.temperature = in_units(level.gauge, level.value);
  } else if (level.gauge == Gauge::FailedFans) {
    device.failed_fans = level.value;
  } else {
    device.fans.push_back({info(level.gauge).label_value, level.value});
  }
}

// Only a switch is judged, and it is ok only if both its heat and its fans are known.
Cell state_of(Device& device) {
  if (!device.node->present) return Cell("gone").with(Tone::Bad);
  if (!device.node->is_switch()) return {};
  if (device.temperature &&
      switch_hot(*device.temperature, device[Property::SwitchTemperatureHigh].number())) {
    return Cell("hot").with(Tone::Warning);
  }
  if (device.failed_fans > 0) return Cell("fan failed").with(Tone::Warning);
  return device.temperature && device.failed_fans ? Cell("ok").with(Tone::Good)
                                                  : Cell("unknown").with(Tone::Faint);
}

Row row_of(Device& device, const PeriodNames& names) {
  const NodeName* name = names.find(device.node->guid);
  return {device.node->guid,
          names.text(device.node->guid),
          to_string(device.node->type),
          device[Property::Model],
          device[Property::PartNumber],
          device[Property::SerialNumber],
          device[Property::Firmware],
          device[Property::Psid],
          device.uptime,
          device.booted,
          device.temperature,
          device[Property::SwitchTemperatureHigh],
          device.fans.empty() ? Cell() : Cell(device.fans.size()),
          device.failed_fans,
          device[Property::FailedFanList],
          device.fans.empty() ? Cell() : nested({{"fan"}, {"rpm"}}, std::move(device.fans)),
          state_of(device),
          fmt::format("{:#06x}", device.node->device_id),
          name ? text_cell(name->place.rack) : Cell(),
          name ? text_cell(name->place.height) : Cell(),
          host_cell(device.node->type, name, device.node->guid)};
}

// The least comes first. It is none if that is not known of the device.
std::optional<double> number_to_sort(Device& device, std::string_view by) {
  if (by == "temperature" && device.temperature) return -*device.temperature;
  if (by == "uptime" && device.uptime) return double(device.uptime->count());
  if (by != "state") return std::nullopt;
  const Cell state = state_of(device);
  constexpr std::array kWorstFirst{Tone::Bad, Tone::Warning, Tone::Faint, Tone::Good};
  return double(std::ranges::find(kWorstFirst, state.tone) - kWorstFirst.begin());
}

// Equals stay in the order of their names, and what is not known comes last.
void sort_devices(std::vector<Device>& devices, std::string_view by) {
  struct Key {
    std::optional<double> number;
    std::string text;
    Device* device;

    bool known() const { return number || !text.empty(); }
  };
  std::vector<Key> keys;
  for (Device& device : devices) {
    const Cell text = by == "model"      ? device[Property::Model]
                      : by == "firmware" ? device[Property::Firmware]
                                         : Cell();
    keys.push_back({number_to_sort(device, by), text.known() ? cell_text(text) : "", &device});
  }
  std::ranges::stable_sort(keys, [](const Key& a, const Key& b) {
    if (a.known() != b.known()) return a.known();
    return a.number ? a.number < b.number : naming::natural_less(a.text, b.text);
  });
  std::vector<Device> sorted;
  for (const Key& key : keys) sorted.push_back(std::move(*key.device));
  devices = std::move(sorted);
}

Report answer(Input& input) {
  const Period period = input.moment();
  const Scope scope = input.scope(period);
  std::vector<Device> devices;
  std::vector<PortKey> subjects;
  std::unordered_set<Guid> seen;
  for (const size_t i : positions_by_name(scope)) {
    const Node& node = scope.node(i);
    if (node.type == NodeType::AggregationNode || !seen.insert(node.guid).second) continue;
    devices.push_back({&node});
    subjects.push_back({node.guid, 0});
  }
  const size_t matched = devices.size(), limit = input.limit(0);
  const std::string by = input.arguments().get_or("by", "name");
  if (by == "name") subjects.resize(std::min(matched, limit));
  note_if_cut(input.source(), limit, matched, "device");
  input.source().check_rows(subjects.size());

  storage::visit_properties(input.source().reader().database(), subjects, kShown, period.until,
                            [&](size_t i, Property property, const PropertyContent& value) {
                              devices[i][property] = property_cell(value);
                            });
  std::vector<SlowSeries> gauges{Gauge::Uptime, Gauge::SwitchTemperature, Gauge::FailedFans};
  for (unsigned fan = 0; fan < kMostFans; ++fan) gauges.emplace_back(nth(Gauge::Fan0, fan));
  read_levels(input.source(), subjects, gauges, period,
              [&](size_t i, GaugeValue level, Time time) { take_level(devices[i], level, time); });
  if (by != "name") sort_devices(devices, by);
  devices.resize(std::min(matched, limit));

  Table table{.key = "devices",
              .columns = {for_programs("node_guid"),
                          {"name"},
                          {"type"},
                          {"model"},
                          for_programs("part_number"),
                          {"serial"},
                          {"firmware"},
                          for_programs("psid"),
                          {"uptime_seconds", Unit::None, "uptime"},
                          for_programs("booted"),
                          {"temperature", Unit::None, "temp C"},
                          for_programs("temperature_limit"),
                          {"fans"},
                          {"failed_fans", Unit::None, "failed"},
                          for_programs("failed_fan_list"),
                          for_programs("fan_speeds"),
                          {"state"},
                          for_programs("device_id"),
                          {"rack"},
                          {"height"},
                          for_programs("host")},
              .when_empty = "No devices."};
  for (Device& device : devices) table.rows.push_back(row_of(device, scope.names()));
  hide_unknown_columns(table, table.columns.size() - 3);
  return {.facts = {{for_programs("at"), period.until - Milliseconds(1)},
                    {for_programs("matched"), matched}},
          .tables = {std::move(table)}};
}

}  // namespace

Command devices_command() {
  return {
      .spec = {.name = "devices",
               .summary = "Each device: model, serial, firmware, uptime, temperature, fans",
               .positionals = {selector_argument()},
               .options = {at_option(),
                           type_option(),
                           {.name = "by",
                            .value_name = "WHAT",
                            .help = "Sort by",
                            .shown_default = "name",
                            .choices = {"name", "state", "model", "firmware", "uptime",
                                        "temperature"}},
                           limit_option("0")},
               .examples = {{"perfmgr-query devices --type switch", "The switches' heat and fans"},
                            {"perfmgr-query devices --format csv", "The inventory"}},
               .details = "Each value is as it was last read. '-' is one that the device does "
                          "not give. The worst state, the oldest firmware, the latest to boot and "
                          "the hottest come first."},
      .answer = answer};
}

}  // namespace perfmgr::commands
