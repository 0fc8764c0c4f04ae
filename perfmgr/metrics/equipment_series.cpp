#include "perfmgr/metrics/equipment_series.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "fabric/properties.h"
#include "perfmgr/metrics/other_series.h"
#include "perfmgr/metrics/port_families.h"
#include "storage/last_values.h"
#include "storage/reader.h"

namespace perfmgr::metrics {
namespace {

// Modules are read every half hour, unless the settings say otherwise.
constexpr Milliseconds kOldestLevel = std::chrono::hours(3);

struct InfoLabel {
  std::string_view name;
  Property property;
};

constexpr InfoLabel kModuleLabels[] = {
    {"vendor", Property::ModuleVendor},        {"part_number", Property::ModulePart},
    {"serial_number", Property::ModuleSerial}, {"firmware_version", Property::ModuleFirmware},
    {"medium", Property::CableMedium},         {"fec", Property::FecMode}};

// As treydock's exporter has them.
constexpr InfoLabel kHardwareLabels[] = {{"firmware_version", Property::Firmware},
                                         {"psid", Property::Psid},
                                         {"part_number", Property::PartNumber},
                                         {"serial_number", Property::SerialNumber}};

double in_base_unit(double value, std::string_view unit) {
  return unit == "mA" ? value / 1000 : value;
}

// The last values of the ports, or of the devices, each by one of its ports.
class Readings {
 public:
  Readings(const LiveState& state, Owner owner)
      : state_(state),
        owner_(owner),
        info_labels_(owner == Owner::Port ? std::span<const InfoLabel>(kModuleLabels)
                                          : kHardwareLabels) {
    for (const Node& node : state.topology->nodes()) {
      if (!node.present || node.ports.empty()) continue;
      for (const Port& port :
           std::span(node.ports).first(owner == Owner::Port ? node.ports.size() : 1)) {
        if (!state.exports({node.guid, port.number})) continue;
        const PortView& view =
            places_.emplace_back(PortView{state.topology.get(), state.names.get(), &node, &port});
        guids_.push_back(to_string(view.guid()));
        subjects_.push_back({node.guid, owner == Owner::Port ? port.number : uint8_t{0}});
      }
    }
  }

  void read(storage::Database& database) {
    const Time now = state_.last_sweep->started + state_.last_sweep->took;
    std::vector<SlowSeries> gauges;
    for (const GaugeInfo& row : all_gauges()) {
      if (row.owner == owner_) gauges.emplace_back(row.gauge);
    }
    storage::ReadObserver watch;
    storage::visit_levels(database, watch, subjects_, gauges, now, true,
                          [&](size_t i, GaugeValue level, Time time) {
                            const bool dark = owner_ == Owner::Port && !places_[i].port->up();
                            if (dark || now - time > kOldestLevel) return;
                            put(levels_[level.gauge], i, in_units(level.gauge, level.value));
                          });
    std::vector<Property> properties;
    for (const PropertyInfo& row : all_properties()) {
      const bool is_label =
          std::ranges::count(info_labels_, row.property, &InfoLabel::property) > 0;
      if (row.owner == owner_ && (is_label || !row.metric.empty()))
        properties.push_back(row.property);
    }
    storage::visit_properties(database, subjects_, properties, Period::everything().until,
                              [&](size_t i, Property property, const PropertyContent& value) {
                                if (const double* number = std::get_if<double>(&value)) {
                                  return put(numbers_[property], i, *number);
                                }
                                texts_[property].resize(places_.size());
                                texts_[property][i] = std::get<std::string>(value);
                              });
  }

  void visit(bool for_switches, const SeriesVisitor& visit) {
    // `finish` sets the value and adds labels, and says whether the series exists.
    const auto family = [&](std::string_view metric, std::string_view help, const auto& finish) {
      const std::string name = fmt::format("{}{}{}", name_prefix(for_switches),
                                           owner_ == Owner::Port ? "port_" : "", metric);
      Series series{name, Type::Gauge, help};
      for (size_t i = 0; i < places_.size(); ++i) {
        if (places_[i].node->is_switch() != for_switches) continue;
        series.labels.resize(1 + (owner_ == Owner::Port));
        series.labels[0].name = "guid";
        series.labels[0].value = guids_[i];
        if (owner_ == Owner::Port) series.labels[1] = {"port", std::to_string(subjects_[i].number)};
        if (finish(i, series)) visit(series);
      }
    };
    for (const auto& entry : levels_) {
      const GaugeInfo& row = info(entry.first);
      family(row.metric, "A level, as it was last read.", [&](size_t i, Series& series) {
        series.value = in_base_unit(entry.second[i], info(entry.first).unit);
        if (!row.label.empty())
          series.labels.push_back({row.label, std::to_string(row.label_value)});
        return !std::isnan(series.value);
      });
    }
    for (const auto& entry : numbers_) {
      family(info(entry.first).metric, "As the module or the device gives it.",
             [&](size_t i, Series& series) {
               series.value = in_base_unit(entry.second[i], info(entry.first).unit);
               return !std::isnan(series.value);
             });
    }
    family(owner_ == Owner::Port ? "module_info" : "hardware_info",
           "Always 1; its labels say what this is.",
           [&](size_t i, Series& series) { return add_info(i, series); });
    if (!levels_.contains(Gauge::FailedFans)) return;
    family("fan_status_info", "Always 1; the status is OK or ERROR.",
           [&](size_t i, Series& series) {
             const double failed = levels_[Gauge::FailedFans][i];
             series.value = 1;
             series.labels.push_back({"status", failed > 0 ? "ERROR" : "OK"});
             return !std::isnan(failed);
           });
  }

 private:
  void put(std::vector<double>& column, size_t position, double value) const {
    column.resize(places_.size(), NAN);
    column[position] = value;
  }

  bool add_info(size_t position, Series& series) const {
    bool known = false;
    for (const InfoLabel& label : info_labels_) {
      const auto column = texts_.find(label.property);
      series.labels.push_back({label.name, column == texts_.end() ? "" : column->second[position]});
      known |= !series.labels.back().value.empty();
    }
    const Node& node = *places_[position].node;
    if (owner_ == Owner::Device) {
      series.labels.push_back(
          {node.is_switch() ? "switch" : "hca", name_of(*state_.names, node.guid)});
    }
    series.value = 1;
    return known;
  }

  const LiveState& state_;
  Owner owner_;
  std::span<const InfoLabel> info_labels_;
  // These, and every column below, are parallel. A number that is not known is NaN.
  std::vector<PortView> places_;
  std::vector<PortKey> subjects_;
  std::vector<std::string> guids_;
  std::map<Gauge, std::vector<double>> levels_;
  std::map<Property, std::vector<double>> numbers_;
  std::map<Property, std::vector<std::string>> texts_;
};

}  // namespace

void visit_equipment_series(const LiveState& state, const Selection& selection,
                            const std::string& database, const SeriesVisitor& visit) {
  for (const bool for_switches : {true, false}) {
    if (selection.has(Group::Phy) && selection.has_kind(for_switches)) {
      visit_details(state, for_switches, Group::Phy, visit);
    }
  }
  for (const Owner owner : {Owner::Port, Owner::Device}) {
    if (!state.last_sweep || !selection.has(owner == Owner::Port ? Group::Modules : Group::Devices))
      continue;
    Readings readings(state, owner);
    try {
      readings.read(storage::Reader(database).database());
    } catch (const Error&) {
      continue;  // these are then unknown, and the health series say why
    }
    for (const bool for_switches : {true, false}) {
      if (selection.has_kind(for_switches)) readings.visit(for_switches, visit);
    }
  }
}

}  // namespace perfmgr::metrics
