#pragma once

#include <string>

#include "fabric/topology.h"

namespace perfmgr::sim {

// What a port that runs at `rate` is taken to support: one lane too, and the slower speeds.
RateChoices rates_up_to(LinkRate rate);

// Three levels of 4xHDR with pods * radix^2 / 4 hosts, named node00001 and up; one pod has no
// cores. Nodes are in the order hosts, leaves, middles, cores, and their LIDs count from 1. A
// switch has its downward links on the lower half of its ports. Throws UsageError.
Topology fat_tree(unsigned radix, unsigned pods);

// "fattree:RADIX:PODS" or the path of an ibnetdiscover dump. What a dump lacks (LIDs, rates, the
// local port) is filled in. Throws Error.
Topology load_topology(const std::string& source);

}  // namespace perfmgr::sim
