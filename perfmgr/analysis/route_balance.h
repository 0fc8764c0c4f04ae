#pragma once

#include "fabric/route_survey.h"

namespace perfmgr::analysis {

// Active links of one rate that could carry each other's routes: a switch's uplinks in a tree, or
// else its links to one other switch.
struct EqualLinks {
  std::optional<Guid> neighbour;  // none for uplinks
  size_t links = 0;
  PortKey busiest;  // by paths
  PortKey idlest;
  PortRoutes most;  // on those two
  PortRoutes least;
  double mean_paths = 0;

  double ratio() const { return double(most.paths) / mean_paths; }
  // The paths to one LID cannot be split, so a difference of that many is as good as can be.
  bool uneven() const {
    return ratio() > 1.2 && double(most.paths - least.paths) > 1.5 * double(most.paths) / most.lids;
  }
};

// Those that carry routes, the most uneven first. Where some routes are unknown it gives only the
// leaves' uplinks, whose routes depend on no other switch's table.
std::vector<EqualLinks> route_balance(const Topology& topology, const RouteSurvey& survey);

}  // namespace perfmgr::analysis
