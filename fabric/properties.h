#pragma once

#include "fabric/gauges.h"

namespace perfmgr {

// Something that seldom changes, and whose changes are kept. Stored by name, so the order is free.
// Each has a row in properties.cpp.
enum class Property : uint8_t {
  ModuleSerial,
  Firmware,
  PortLabel,  // what the panel calls a port: "1/8/2"
};

struct PropertyInfo {
  Property property;
  std::string_view name;
  std::string_view unit;  // of a number, which is not scaled; empty for text
  Owner owner;
  std::string_view metric;  // empty if it is no series of its own
};

std::span<const PropertyInfo> all_properties();
const PropertyInfo& info(Property property);

// By its name, in any case.
std::optional<Property> find_property(std::string_view name);

}  // namespace perfmgr
