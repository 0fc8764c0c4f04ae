#pragma once

#include <optional>
#include <vector>

#include "base/time.h"
#include "fabric/event.h"
#include "fabric/topology.h"

namespace perfmgr::discovery {

// What is known after seeing part or all of a fabric, or none if nothing is new. That answer takes
// time in proportion to `seen` alone.
//
// Only evidence removes: a port seen down, or cabled elsewhere, takes its old far end down too, and
// a node is gone once no link that is up leads to it from the origin. The links of a node that is
// gone are down. What `seen` lacks is kept: nodes, ports, an unknown rate or far end, a tick,
// an empty description, a LID that is not yet assigned. A port that comes up with no word of its
// far end does not bring the old one back. While the origin's own link is down, no node goes.
std::optional<Topology> merge(const Topology& known, const Topology& seen);

// What happened between two merged topologies: one event for each link or node. None at all if
// `before` is empty. A link that comes up is Recabled, not LinkUp, if an end last led elsewhere.
std::vector<Event> changes(const Topology& before, const Topology& after, Time time);

}  // namespace perfmgr::discovery
