#include "fabric/subnet_manager.h"

#include <algorithm>
#include <array>

namespace perfmgr {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {"inactive", "discovering", "standby", "master", "silent", "unknown"});

}  // namespace

std::string_view to_string(ManagerState state) { return kNames.at(static_cast<size_t>(state)); }

std::optional<ManagerState> find_manager_state(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return {};
  return static_cast<ManagerState>(found - kNames.begin());
}

}  // namespace perfmgr
