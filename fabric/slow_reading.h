#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "fabric/counters.h"
#include "fabric/identity.h"

// What background queries and imported files give: values that are read minutes apart.
namespace perfmgr {

// Listed in fabric/gauges.h and fabric/properties.h, which few files need.
enum class Gauge : uint8_t;
enum class Property : uint8_t;

struct CounterValue {
  Counter counter{};
  bool at_ceiling = false;
  uint64_t value = 0;  // cumulative, as the hardware shows it

  bool operator==(const CounterValue&) const = default;
};

struct GaugeValue {
  Gauge gauge{};
  int32_t value = 0;  // in steps of the gauge's scale

  bool operator==(const GaugeValue&) const = default;
};

// Nothing, if the subject no longer has the property. Text is printable.
using PropertyContent = std::variant<std::monostate, double, std::string>;

struct PropertyValue {
  Property property{};
  PropertyContent value;

  bool operator==(const PropertyValue&) const = default;
};

// One answer about one subject. Whatever it lacks is unknown, never zero.
struct SlowReading {
  PortKey subject;  // port 0 is the whole node
  Time time;
  Instant instant;  // zero if there is only the wall clock to go by, as for a file
  // Counters are compared only with those of the last reading that had the same source, and only
  // if it had the same layout. For PerfMgt the source is the attribute's ID. Both are stored.
  // One subject's counter must always come from one source.
  uint16_t source = 0;
  uint8_t layout = 0;
  bool from_zero = false;  // with no earlier reading, all of each count is new
  std::vector<CounterValue> counters;
  std::vector<GaugeValue> gauges;
  std::vector<PropertyValue> properties;

  bool operator==(const SlowReading&) const = default;
};

}  // namespace perfmgr
