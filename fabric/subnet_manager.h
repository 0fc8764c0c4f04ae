#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr {

// The first four have the numbers that SMInfo gives them. Stored by name.
enum class ManagerState : uint8_t {
  Inactive,
  Discovering,
  Standby,
  Master,
  Silent,   // the ports still name it as their master, but it does not answer
  Unknown,  // it cannot be asked
};

std::string_view to_string(ManagerState state);  // "standby"
std::optional<ManagerState> find_manager_state(std::string_view name);

struct SubnetManager {
  PortKey port;  // port 0 if it runs on a switch
  Lid lid{};
  ManagerState state{};
  uint8_t priority = 0;  // 0 to 15, and the highest wins; meaningless unless it answers

  bool answers() const { return state <= ManagerState::Master; }
  bool operator==(const SubnetManager&) const = default;
};

// All of a subnet's, in the order of their ports.
using SubnetManagers = std::vector<SubnetManager>;

}  // namespace perfmgr
