#pragma once

#include <stop_token>

#include "fabric/topology.h"

namespace perfmgr::discovery {

class TopologySource {
 public:
  virtual ~TopologySource() = default;

  // Everything that can be seen now, which may be only part of the fabric. Blocks, on any thread,
  // until done or stopped. Throws Error if nothing could be seen.
  virtual Topology scan(const std::stop_token& stop) = 0;
};

}  // namespace perfmgr::discovery
