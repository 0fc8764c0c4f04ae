#include "fabric/gauges.h"

#include <algorithm>

#include "base/text.h"

namespace perfmgr {
namespace {

using enum Gauge;
using enum Owner;

// In the order of Gauge.
// clang-format off
constexpr GaugeInfo kGauges[] = {
  {ModuleTemperature, "module_temperature", "C", 0.01, Port, "module_temperature_celsius"},
  {SwitchTemperature, "switch_temperature", "C", 0.01, Device, "temperature_celsius"},
};
// clang-format on

static_assert(std::ranges::all_of(kGauges, [](const GaugeInfo& row) {
  return &row == &kGauges[size_t(row.gauge)];
}));

}  // namespace

std::span<const GaugeInfo> all_gauges() { return kGauges; }

const GaugeInfo& info(Gauge gauge) { return kGauges[size_t(gauge)]; }

// Dividing by 100 gives the number nearest to 41.37, where multiplying by 0.01 need not.
double in_units(Gauge gauge, double steps) { return steps / (1 / info(gauge).scale); }

std::optional<Gauge> find_gauge(std::string_view name) {
  const auto* row = std::ranges::find(kGauges, lower_case(trim(name)), &GaugeInfo::name);
  return row == std::end(kGauges) ? std::nullopt : std::optional(row->gauge);
}

}  // namespace perfmgr
