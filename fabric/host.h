#pragma once

#include <string>
#include <vector>

#include "fabric/cable.h"
#include "fabric/names.h"

namespace perfmgr {

// Whether a node of this type is in a host. Routers and SHARP aggregation nodes are not.
constexpr bool in_host(NodeType type) { return type == NodeType::Adapter; }

// The name of the machine that an adapter is in. If that is unknown, the adapter's own name.
std::string host_of(const Names& names, Guid adapter);
// The same from its name alone, which is null if it has none.
std::string host_of(const NodeName* name, Guid adapter);

// A machine. It points into a topology.
struct Host {
  std::string name;
  std::vector<const Node*> adapters;
  // Its adapters' ports that have ever been cabled, up or down, less those whose cable has been
  // moved to another of them.
  std::vector<CableEnd> rails;

  size_t rails_up() const;
};

// In the order of their first adapters. An adapter that is gone is included until it is replaced.
std::vector<Host> hosts(const Topology& topology, const Names& names);

}  // namespace perfmgr
