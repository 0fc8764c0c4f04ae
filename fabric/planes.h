#pragma once

#include <algorithm>

#include "fabric/topology.h"

// A multi-plane adapter has a port for each plane, but they share one LID, one GUID and, as seen by
// that LID, one set of counters.
namespace perfmgr {

// Whether the two are planes of one port of the node. A port is a plane of itself.
inline bool share_counters(const Node& node, const Port& one, const Port& other) {
  return one.number == other.number || (!node.is_switch() && one.guid != Guid{} &&
                                        one.guid == other.guid && one.lid == other.lid);
}

inline bool has_planes(const Node& node, const Port& port) {
  return !node.is_switch() && std::ranges::any_of(node.ports, [&](const Port& other) {
    return other.number != port.number && share_counters(node, port, other);
  });
}

// The state of the port's best plane.
inline PortState state_of_planes(const Node& node, const Port& port) {
  if (node.is_switch()) return port.state;
  PortState best = port.state;
  for (const Port& plane : node.ports) {
    if (share_counters(node, port, plane)) best = std::max(best, plane.state);
  }
  return best;
}

// The plane that the counters are filed under, whichever planes are up.
inline const Port& first_plane(const Node& node, const Port& port) {
  if (node.is_switch()) return port;
  return *std::ranges::find_if(
      node.ports, [&](const Port& other) { return share_counters(node, port, other); });
}

// The most data that the port's counters can count in a second, over all its planes.
inline double counted_bytes_per_second(const Node& node, const Port& port) {
  if (node.is_switch()) return port.rate.data_bytes_per_second();
  double sum = 0;
  for (const Port& plane : node.ports) {
    if (share_counters(node, port, plane)) sum += plane.rate.data_bytes_per_second();
  }
  return sum;
}

}  // namespace perfmgr
