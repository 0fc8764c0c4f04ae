#pragma once

#include <cstdint>
#include <vector>

#include "fabric/topology.h"

namespace perfmgr::naming {

// From the hosts upward. Other is a switch with no clear place in a tree.
enum class Role : uint8_t { Leaf, Spine, Core, Other };

// What people would call each of the topology's nodes that is a switch; Other for the rest. Unlike
// tiers(), it sees a spine in spite of a management host, and a leaf whose hosts are all off.
std::vector<Role> switch_roles(const Topology& topology);

}  // namespace perfmgr::naming
