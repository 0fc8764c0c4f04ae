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
};

// What a gauge or property describes. A device's are kept under its port 0.
enum class Owner : uint8_t { Port, Device };

struct GaugeInfo {
  Gauge gauge;
  std::string_view name;
  std::string_view unit;
  double scale;  // the units in one step of a GaugeValue
  Owner owner;
  std::string_view metric;
};

std::span<const GaugeInfo> all_gauges();
const GaugeInfo& info(Gauge gauge);

// A value or a mean, from steps to the gauge's unit.
double in_units(Gauge gauge, double steps);

// By its name, in any case.
std::optional<Gauge> find_gauge(std::string_view name);

}  // namespace perfmgr
