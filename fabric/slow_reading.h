#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "fabric/counters.h"
#include "fabric/identity.h"

// What background queries and imported files give: values that are read minutes apart.
namespace perfmgr {

// A level that rises and falls. Stored by number.
enum class Gauge : uint8_t {
  ModuleTemperature,  // in hundredths of a degree Celsius
  SwitchTemperature,
};

// Something that seldom changes, and whose changes are kept. Stored by name.
enum class Property : uint8_t {
  ModuleSerial,
  Firmware,
};

struct CounterValue {
  Counter counter{};
  bool at_ceiling = false;
  uint64_t value = 0;  // cumulative, as the hardware shows it
  bool operator==(const CounterValue&) const = default;
};

struct GaugeValue {
  Gauge gauge{};
  int32_t value = 0;
  bool operator==(const GaugeValue&) const = default;
};

struct PropertyValue {
  Property property{};
  // Nothing, if the subject no longer has it. Text is printable.
  std::variant<std::monostate, double, std::string> value;
  bool operator==(const PropertyValue&) const = default;
};

// One answer about one subject. Whatever it lacks is unknown, never zero.
struct SlowReading {
  PortKey subject;  // port 0 is the whole node
  Time time;
  Instant instant;
  // Counters are compared only with those of an earlier reading that had the same source and
  // layout. For PerfMgt the source is the attribute's ID. Both are stored.
  uint16_t source = 0;
  uint8_t layout = 0;
  bool from_zero = false;  // with no earlier reading, all of each count is new
  std::vector<CounterValue> counters;
  std::vector<GaugeValue> gauges;
  std::vector<PropertyValue> properties;
};

}  // namespace perfmgr
