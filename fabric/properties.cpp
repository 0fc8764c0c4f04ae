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
  {ModuleSerial, "module_serial", "", Port, ""},
  {Firmware, "firmware", "", Device, ""},
  {PortLabel, "port_label", "", Port, ""},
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
