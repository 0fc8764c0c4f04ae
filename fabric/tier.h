#pragma once

#include <span>
#include <vector>

#include "fabric/cable.h"

namespace perfmgr {

inline constexpr unsigned kLeafTier = 1;
inline constexpr unsigned kCoreTier = 3;

// The tier of each of the topology's nodes(): 0 for what is not a switch, 1 for a leaf, 2 for a
// switch that is cabled to leaves, and so on. Cables that are down count.
//
// A spine stays a spine though it has a few hosts, and a leaf with no hosts is still a leaf. In a
// fabric that is not a tree, a tier is just the distance from the nearest host. A switch that no
// host can reach is in tier 1.
std::vector<unsigned> tiers(const Topology& topology);

// Whether there are hosts, and their switches are cabled mostly to a tier above. That is false of a
// torus, a hypercube and a dragonfly, where "leaf" and "spine" mean nothing.
bool is_tree(const Topology& topology, std::span<const unsigned> tiers);

// Whether a link is drawn and reported downwards from `end`: that is in the higher tier, or in the
// same one and owns the link.
bool is_upper_end(const Topology& topology, std::span<const unsigned> tiers, CableEnd end,
                  CableEnd other);

}  // namespace perfmgr
