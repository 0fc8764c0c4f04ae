#include "fabric/gauges.h"

#include <algorithm>
#include <cmath>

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
  {nth(RxPower1, 0), "rx_power_1", "dBm", 0.01, Port, "module_receive_power_dbm", "lane", 1},
  {nth(RxPower1, 1), "rx_power_2", "dBm", 0.01, Port, "module_receive_power_dbm", "lane", 2},
  {nth(RxPower1, 2), "rx_power_3", "dBm", 0.01, Port, "module_receive_power_dbm", "lane", 3},
  {nth(RxPower1, 3), "rx_power_4", "dBm", 0.01, Port, "module_receive_power_dbm", "lane", 4},
  {nth(TxPower1, 0), "tx_power_1", "dBm", 0.01, Port, "module_transmit_power_dbm", "lane", 1},
  {nth(TxPower1, 1), "tx_power_2", "dBm", 0.01, Port, "module_transmit_power_dbm", "lane", 2},
  {nth(TxPower1, 2), "tx_power_3", "dBm", 0.01, Port, "module_transmit_power_dbm", "lane", 3},
  {nth(TxPower1, 3), "tx_power_4", "dBm", 0.01, Port, "module_transmit_power_dbm", "lane", 4},
  {nth(LaserBias1, 0), "laser_bias_1", "mA", 0.01, Port, "module_laser_bias_amperes", "lane", 1},
  {nth(LaserBias1, 1), "laser_bias_2", "mA", 0.01, Port, "module_laser_bias_amperes", "lane", 2},
  {nth(LaserBias1, 2), "laser_bias_3", "mA", 0.01, Port, "module_laser_bias_amperes", "lane", 3},
  {nth(LaserBias1, 3), "laser_bias_4", "mA", 0.01, Port, "module_laser_bias_amperes", "lane", 4},
  {Uptime, "uptime", "s", 1, Device, "uptime_seconds"},
  {FailedFans, "failed_fans", "", 1, Device, "failed_fans"},
  {nth(Fan0, 0), "fan_0", "rpm", 1, Device, "fan_rpm", "fan", 0},
  {nth(Fan0, 1), "fan_1", "rpm", 1, Device, "fan_rpm", "fan", 1},
  {nth(Fan0, 2), "fan_2", "rpm", 1, Device, "fan_rpm", "fan", 2},
  {nth(Fan0, 3), "fan_3", "rpm", 1, Device, "fan_rpm", "fan", 3},
  {nth(Fan0, 4), "fan_4", "rpm", 1, Device, "fan_rpm", "fan", 4},
  {nth(Fan0, 5), "fan_5", "rpm", 1, Device, "fan_rpm", "fan", 5},
  {nth(Fan0, 6), "fan_6", "rpm", 1, Device, "fan_rpm", "fan", 6},
  {nth(Fan0, 7), "fan_7", "rpm", 1, Device, "fan_rpm", "fan", 7},
  {nth(Fan0, 8), "fan_8", "rpm", 1, Device, "fan_rpm", "fan", 8},
  {nth(Fan0, 9), "fan_9", "rpm", 1, Device, "fan_rpm", "fan", 9},
  {nth(Fan0, 10), "fan_10", "rpm", 1, Device, "fan_rpm", "fan", 10},
  {nth(Fan0, 11), "fan_11", "rpm", 1, Device, "fan_rpm", "fan", 11},
  {nth(Fan0, 12), "fan_12", "rpm", 1, Device, "fan_rpm", "fan", 12},
  {nth(Fan0, 13), "fan_13", "rpm", 1, Device, "fan_rpm", "fan", 13},
  {nth(Fan0, 14), "fan_14", "rpm", 1, Device, "fan_rpm", "fan", 14},
  {nth(Fan0, 15), "fan_15", "rpm", 1, Device, "fan_rpm", "fan", 15},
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

GaugeValue gauge_value(Gauge gauge, double units) {
  const double steps = std::clamp<double>(units / info(gauge).scale, INT32_MIN, INT32_MAX);
  return {gauge, int32_t(std::lround(steps))};
}

std::optional<Gauge> find_gauge(std::string_view name) {
  const auto* row = std::ranges::find(kGauges, lower_case(trim(name)), &GaugeInfo::name);
  return row == std::end(kGauges) ? std::nullopt : std::optional(row->gauge);
}

}  // namespace perfmgr
