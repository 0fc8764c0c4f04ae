#include "fabric/properties.h"

#include <algorithm>

#include "base/text.h"

namespace perfmgr {
namespace {

using enum Property;
using enum Owner;

// In the order of Property.
// clang-format off
constexpr PropertyInfo kProperties[] = {
  {ModuleVendor, "module_vendor", "", Port, ""},
  {ModulePart, "module_part", "", Port, ""},
  {ModuleRevision, "module_revision", "", Port, ""},
  {ModuleSerial, "module_serial", "", Port, ""},
  {ModuleFirmware, "module_firmware", "", Port, ""},
  {CableLength, "cable_length", "m", Port, "cable_length_meters"},
  {CableMedium, "cable_medium", "", Port, ""},
  {ModuleTemperatureLow, "module_temperature_low", "C", Port, "module_temperature_low_limit_celsius"},
  {ModuleTemperatureHigh, "module_temperature_high", "C", Port, "module_temperature_high_limit_celsius"},
  {RxPowerLow, "rx_power_low", "dBm", Port, "module_receive_power_low_limit_dbm"},
  {RxPowerHigh, "rx_power_high", "dBm", Port, "module_receive_power_high_limit_dbm"},
  {TxPowerLow, "tx_power_low", "dBm", Port, "module_transmit_power_low_limit_dbm"},
  {TxPowerHigh, "tx_power_high", "dBm", Port, "module_transmit_power_high_limit_dbm"},
  {LaserBiasLow, "laser_bias_low", "mA", Port, "module_laser_bias_low_limit_amperes"},
  {LaserBiasHigh, "laser_bias_high", "mA", Port, "module_laser_bias_high_limit_amperes"},
  {FecMode, "fec_mode", "", Port, ""},
  {DropReason, "drop_reason", "", Port, ""},
  {DropBlame, "drop_blame", "", Port, ""},
  {DropNumber, "drop_number", "", Port, ""},
  {PortLabel, "port_label", "", Port, ""},
  {Model, "model", "", Device, ""},
  {PartNumber, "part_number", "", Device, ""},
  {SerialNumber, "serial_number", "", Device, ""},
  {Firmware, "firmware", "", Device, ""},
  {Psid, "psid", "", Device, ""},
  {SwitchTemperatureHigh, "switch_temperature_high", "C", Device, "temperature_high_limit_celsius"},
  {FailedFanList, "failed_fan_list", "", Device, ""},
};
// clang-format on

static_assert(std::ranges::all_of(kProperties, [](const PropertyInfo& row) {
  return &row == &kProperties[size_t(row.property)];
}));

}  // namespace

std::span<const PropertyInfo> all_properties() { return kProperties; }

const PropertyInfo& info(Property property) { return kProperties[size_t(property)]; }

std::optional<Property> find_property(std::string_view name) {
  const auto* row = std::ranges::find(kProperties, lower_case(trim(name)), &PropertyInfo::name);
  return row == std::end(kProperties) ? std::nullopt : std::optional(row->property);
}

}  // namespace perfmgr
