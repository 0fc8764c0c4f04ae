#pragma once

#include <optional>
#include <vector>

#include "fabric/topology.h"

// Which ports are cabled to each other. These values point into a topology, and last as it does.
namespace perfmgr {

struct CableEnd {
  const Node* node = nullptr;
  const Port* port = nullptr;

  PortKey key() const { return {node->guid, port->number}; }
};

// None if the topology lacks the port.
std::optional<CableEnd> end_at(const Topology& topology, PortKey port);

// The other end of the port's cable, whether the link is up or down. A port that is down remembers
// its last far end, which may since have been cabled elsewhere. This gives only one that leads
// back.
std::optional<CableEnd> far_end_of(const Topology& topology, CableEnd near);
std::optional<CableEnd> far_end_of(const Topology& topology, PortKey near);

// Whether a link is listed, and its events and incidents are filed, under `end` and not `other`.
// A switch owns its links to other kinds of node. Between equals, the lower key owns the link.
bool owns_link(CableEnd end, CableEnd other);

struct Cable {
  CableEnd near;                // the end that owns it
  std::optional<CableEnd> far;  // none if that end is unknown, or now leads elsewhere

  bool up() const { return near.port->up(); }
  bool between_switches() const { return far && far->node->is_switch(); }
};

// The same cable from either end. The second is none if the topology lacks the port.
Cable cable_at(const Topology& topology, CableEnd end);
std::optional<Cable> cable_at(const Topology& topology, PortKey port);

// Each cable that has both its ends, up or down, once, in the order of the ports that own them.
std::vector<Cable> cables(const Topology& topology);

}  // namespace perfmgr
