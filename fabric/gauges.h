#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "fabric/slow_reading.h"

namespace perfmgr {

// A level that rises and falls. Stored by number, so add at the end, with a row in gauges.cpp.
enum class Gauge : uint8_t {
  ModuleTemperature,
  SwitchTemperature,
  // For each lane of a module. One that is dark or not measured has no reading.
  RxPower1,
  RxPower4 = RxPower1 + 3,
  TxPower1,
  TxPower4 = TxPower1 + 3,
  LaserBias1,
  LaserBias4 = LaserBias1 + 3,
  Uptime,      // of the device's firmware, so it falls at a reboot
  FailedFans,  // how many; Property::FailedFanList says which
  Fan0,        // by the switch's own numbers for its tachometers
  Fan15 = Fan0 + 15,
};

inline constexpr unsigned kModuleLanes = 4;
inline constexpr unsigned kMostFans = 16;

// The gauge of a later lane or fan: nth(Gauge::RxPower1, 3) is RxPower4.
constexpr Gauge nth(Gauge first, unsigned n) { return Gauge(uint8_t(first) + n); }

// What a gauge or property describes. A device's are kept under its port 0.
enum class Owner : uint8_t { Port, Device };

struct GaugeInfo {
  Gauge gauge;
  std::string_view name;
  std::string_view unit;
  double scale;  // the units in one step of a GaugeValue
  Owner owner;
  std::string_view metric;
  // What tells apart the gauges that share a metric, such as lane="1". Empty if none does.
  std::string_view label;
  unsigned label_value = 0;
};

std::span<const GaugeInfo> all_gauges();
const GaugeInfo& info(Gauge gauge);

// A value or a mean, from steps to the gauge's unit.
double in_units(Gauge gauge, double steps);

// The opposite, to the nearest step.
GaugeValue gauge_value(Gauge gauge, double units);

// By its name, in any case.
std::optional<Gauge> find_gauge(std::string_view name);

}  // namespace perfmgr
