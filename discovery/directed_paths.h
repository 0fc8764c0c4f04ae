#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fabric/topology.h"

namespace perfmgr::discovery {

struct DirectedPath {
  // The port to leave by at each hop: an SMP's InitialPath from index 1. Empty for the origin.
  std::vector<uint8_t> hops;
  // The port that the last hop leaves by. None for the origin.
  std::optional<PortKey> parent;
};

// Shortest directed routes from the origin, over links that are up. Only switches forward.
class DirectedPaths {
 public:
  static constexpr size_t kMostHops = 63;

  // The topology must outlive this, unchanged.
  explicit DirectedPaths(const Topology& topology);

  // To the switch that has the port, by any way in; or to that very port of another node.
  std::optional<DirectedPath> to(PortKey port) const;

  // Whether any route leads to the node.
  bool reaches(Guid node) const;

 private:
  struct Step {
    bool reached = false;
    uint8_t hops = 0;
    uint8_t parent_port = 0;
    uint32_t parent = 0;  // a position in the topology
  };

  bool forwards(size_t position, uint8_t port) const;
  DirectedPath leaving(size_t position, uint8_t port) const;

  const Topology* topology_;
  std::vector<Step> steps_;  // for each node, the last hop of the shortest way to it
};

}  // namespace perfmgr::discovery
