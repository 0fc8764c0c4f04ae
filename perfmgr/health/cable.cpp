#include "perfmgr/health/cable.h"

namespace perfmgr::health {
namespace {

std::optional<CableEnd> end_at(const Topology& topology, PortKey key) {
  const Node* node = topology.node(key.node);
  const Port* port = node ? node->port(key.number) : nullptr;
  if (!port) return {};
  return CableEnd{node, port};
}

}  // namespace

Subject Cable::subject() const {
  return {near.key(), far ? std::optional(far->key()) : std::nullopt};
}

std::optional<Cable> cable_at(const Topology& topology, PortKey port) {
  const auto here = end_at(topology, port);
  if (!here) return {};
  const auto there = here->port->far_end ? end_at(topology, *here->port->far_end) : std::nullopt;
  if (!there || there->port->far_end != port) return Cable{*here};
  const bool alike = here->node->is_switch() == there->node->is_switch();
  const bool filed_here = alike ? port < there->key() : here->node->is_switch();
  return filed_here ? Cable{*here, there} : Cable{*there, here};
}

}  // namespace perfmgr::health
