#pragma once

#include "naming/unique_names.h"

// Names for the nodes that still have none, from what they are cabled to.
namespace perfmgr::naming {

// "leaf-node[001-018]", "spine-03", "core-12"; outside a tree, "switch-node[001-004]".
void name_switches(const Topology& topology, UniqueNames& names);

// "leaf07-p12" and "leaf07-agg". Such a name follows its switch, if that had another in `stored`.
void name_endpoints(const Topology& topology, const Names& stored, UniqueNames& names);

}  // namespace perfmgr::naming
