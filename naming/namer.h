#pragma once

#include <vector>

#include "fabric/event.h"
#include "fabric/names.h"
#include "naming/switch_map.h"

namespace perfmgr::naming {

struct Naming {
  Names names;
  std::vector<Event> events;  // replacements
};

// Names every node of a merged topology, keeping the `stored` names wherever they still hold.
// `earlier` is the topology that those were given for, if it is another.
Naming assign_names(const Topology& topology, const Names& stored, const SwitchMap& map, Time now,
                    const Topology* earlier = nullptr);

// Lays another map over stored names, as a query with --node-name-map does.
void apply_map(const SwitchMap& map, Names& names);

}  // namespace perfmgr::naming
