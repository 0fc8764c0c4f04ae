#pragma once

#include "fabric/gauges.h"

namespace perfmgr {

// Something that seldom changes, and whose changes are kept. Stored by name, so the order is free.
// Each has a row in properties.cpp.
enum class Property : uint8_t {
  ModuleVendor,
  ModulePart,
  ModuleRevision,
  ModuleSerial,
  ModuleFirmware,
  CableLength,
  CableMedium,  // one of the media in fabric/phy.h
  // The module's own alarm limits. It has none for what it does not measure.
  ModuleTemperatureLow,
  ModuleTemperatureHigh,
  RxPowerLow,
  RxPowerHigh,
  TxPowerLow,
  TxPowerHigh,
  LaserBiasLow,
  LaserBiasHigh,
  // Of the link. fabric/phy.h has the words for the first three.
  FecMode,
  DropReason,  // of the last drop
  DropBlame,
  DropNumber,  // LinkDowned when those two were read, so it changes even where they do not
  PortLabel,   // what the panel calls a port: "1/8/2"
  // Of a device.
  Model,
  PartNumber,
  SerialNumber,
  Firmware,
  Psid,                   // the board that the firmware is built for
  SwitchTemperatureHigh,  // its own warning limit
  FailedFanList,          // "3, 4"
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
