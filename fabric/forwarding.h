#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fabric/identity.h"

namespace perfmgr {

inline constexpr uint8_t kNoRoute = 0xFF;

// A switch's linear forwarding table.
struct ForwardingTable {
  // For each LID from 0, the port to leave by: 0 is the switch itself. It ends at the last route.
  std::vector<uint8_t> ports;

  // None if the switch has no route to it.
  std::optional<uint8_t> port_to(Lid lid) const {
    if (raw(lid) >= ports.size() || ports[raw(lid)] == kNoRoute) return {};
    return ports[raw(lid)];
  }
  bool operator==(const ForwardingTable&) const = default;
};

}  // namespace perfmgr
