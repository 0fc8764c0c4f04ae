#pragma once

#include "perfmgr/analysis/link_graph.h"

namespace perfmgr::analysis {

// The part of a fabric that is looked at step by step.
struct Focus {
  std::vector<LinkId> cables;    // each by one of its two links
  std::vector<PortKey> ends;     // both of each cable, side by side
  std::vector<LinkId> links;     // both of each cable, in order
  std::vector<NodeId> switches;  // all of whose cables are here; those nearest the hosts first

  explicit Focus(const LinkGraph& graph);
  // `chosen` is by LinkId, and the same for both links of a cable.
  Focus(const LinkGraph& graph, const std::vector<bool>& chosen);
};

}  // namespace perfmgr::analysis
