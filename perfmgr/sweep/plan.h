#pragma once

#include <vector>

#include "perfmgr/sweep/port_filter.h"

namespace perfmgr::sweep {

struct End {
  const Node* node = nullptr;
  const Port* port = nullptr;

  PortKey key() const { return {node->guid, port->number}; }
};

struct PlannedLink {
  End first;
  End second;  // empty if the link is down or its far end is not read
};

// The ports that can be read, in rounds in which no switch comes twice, so that many devices work
// at once. The order depends on the cabling alone.
std::vector<PlannedLink> plan_links(const Topology& topology, const PortFilter& scope);

}  // namespace perfmgr::sweep
