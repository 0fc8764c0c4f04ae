#pragma once

#include <string>

namespace perfmgr::discovery {

struct LocalPort {
  std::string device;  // "mlx5_0"
  int number = 0;

  bool operator==(const LocalPort&) const = default;
};

// The first active InfiniBand port that fits `wanted`, where an empty device or port 0 fits any.
// Throws Error saying whether a device, the permission, a link or a LID is missing, and what to do.
LocalPort choose_local_port(const LocalPort& wanted);

}  // namespace perfmgr::discovery
