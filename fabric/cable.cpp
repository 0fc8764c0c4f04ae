#include "fabric/cable.h"

namespace perfmgr {

std::optional<CableEnd> end_at(const Topology& topology, PortKey port) {
  const Node* node = topology.node(port.node);
  const Port* found = node ? node->port(port.number) : nullptr;
  if (!found) return {};
  return CableEnd{node, found};
}

std::optional<CableEnd> far_end_of(const Topology& topology, CableEnd near) {
  const auto far = near.port->far_end ? end_at(topology, *near.port->far_end) : std::nullopt;
  if (!far || far->port->far_end != near.key()) return {};
  return far;
}

std::optional<CableEnd> far_end_of(const Topology& topology, PortKey near) {
  const auto end = end_at(topology, near);
  return end ? far_end_of(topology, *end) : std::nullopt;
}

bool owns_link(CableEnd end, CableEnd other) {
  if (end.node->is_switch() != other.node->is_switch()) return end.node->is_switch();
  return end.key() <= other.key();
}

Cable cable_at(const Topology& topology, CableEnd end) {
  const auto far = far_end_of(topology, end);
  return !far || owns_link(end, *far) ? Cable{end, far} : Cable{*far, end};
}

std::optional<Cable> cable_at(const Topology& topology, PortKey port) {
  const auto end = end_at(topology, port);
  if (!end) return {};
  return cable_at(topology, *end);
}

std::vector<Cable> cables(const Topology& topology) {
  std::vector<Cable> all;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      const Cable cable = cable_at(topology, CableEnd{&node, &port});
      if (cable.far && cable.near.port == &port) all.push_back(cable);
    }
  }
  return all;
}

}  // namespace perfmgr
