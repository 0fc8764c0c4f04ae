#pragma once

#include "fabric/names.h"

// The cabling in the formats of other programs.
namespace perfmgr::cabling {

// CSV that parse_plan reads, and that the fabric meets.
std::string format_plan(const Topology& topology, const Names& names);

// Slurm's topology.conf. A host that is switched off keeps its place.
std::string format_slurm_topology(const Topology& topology, const Names& names);

}  // namespace perfmgr::cabling
