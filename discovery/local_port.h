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

std::string to_string(const LocalPort& port);  // "mlx5_0 port 1"

// Counter queries and SMPs may go through different ports.
struct LocalPorts {
  LocalPort polling;
  LocalPort discovering;

  bool operator==(const LocalPorts&) const = default;
};

// For polling, the first active InfiniBand port that fits, where an empty device or port 0 fits
// any. Unless another is wanted, discovery takes the same, or on a multi-plane adapter its SMI
// device. Throws Error saying whether a device, a link or a LID is missing, and what to do.
LocalPorts choose_local_ports(const LocalPorts& wanted);

struct LocalPortStatus {
  LocalPort port;
  bool infiniband = true;  // not Ethernet or Omni-Path
  PortState state = PortState::Down;
  Lid lid{};
  Guid guid{};
  bool sends_smps = true;  // not a virtual function, or the data device of a multi-plane adapter
};

// The same choice among the given ports.
LocalPorts choose_among(std::span<const LocalPortStatus> ports, const LocalPorts& wanted);

}  // namespace perfmgr::discovery
