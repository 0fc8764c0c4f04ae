#pragma once

#include <span>
#include <string>

#include "fabric/topology.h"

namespace perfmgr::discovery {

struct LocalPort {
  std::string device;  // "mlx5_0"
  int number = 0;

  bool operator==(const LocalPort&) const = default;
};

// The first active InfiniBand port that fits `wanted`, where an empty device or port 0 fits any.
// Throws Error saying whether a device, the permission, a link or a LID is missing, and what to do.
LocalPort choose_local_port(const LocalPort& wanted);

struct LocalPortStatus {
  LocalPort port;
  bool infiniband = true;  // not Ethernet
  PortState state = PortState::Down;
  Lid lid{};
};

// The same choice among the given ports, without trying to open one.
LocalPort choose_among(std::span<const LocalPortStatus> ports, const LocalPort& wanted);

}  // namespace perfmgr::discovery
