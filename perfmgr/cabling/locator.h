#pragma once

#include <span>

#include "perfmgr/cabling/layout.h"
#include "perfmgr/cabling/plan.h"

namespace perfmgr::cabling {

// What the end of a planned cable is in the fabric.
struct Located {
  const Node* node = nullptr;  // the device, or one of its adapters or chips; null if there is none
  // Empty if the device lacks the port. Several if the plan does not say which. A port that has
  // never been cabled is not in the topology.
  std::vector<PortKey> ports;

  std::optional<PortKey> only() const {
    return ports.size() == 1 ? std::optional(ports[0]) : std::nullopt;
  }
};

// The result is parallel to the ends.
std::vector<Located> locate(const Layout& layout, std::span<const PlannedEnd* const> ends);

}  // namespace perfmgr::cabling
