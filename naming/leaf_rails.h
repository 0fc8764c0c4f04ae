#pragma once

#include "fabric/names.h"

namespace perfmgr::naming {

// In a rail-optimised fabric, a leaf takes the same adapter of each of its hosts.
struct LeafRail {
  unsigned number = 0;  // that adapter's place among a host's, by name, from 1
  std::string adapter;  // what most of the leaf's hosts call it: "mlx5_4"
};

// The leaves that are each on one rail. Empty if the fabric has fewer than two such rails.
std::unordered_map<Guid, LeafRail> leaf_rails(const Topology& topology, const Names& names);

}  // namespace perfmgr::naming
