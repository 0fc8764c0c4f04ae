#include "fabric/routes.h"

#include <algorithm>

namespace perfmgr {
namespace {

bool has_lid(const Port& port, Lid lid) {
  return raw(lid) >= raw(port.lid) && raw(lid) - raw(port.lid) < 1 << port.lmc;
}

}  // namespace

const ForwardingTable* Routing::table(Guid node) const {
  auto found = tables_.find(node);
  if (found == tables_.end()) found = tables_.emplace(node, source_(node)).first;
  return found->second ? &*found->second : nullptr;
}

Route trace_route(const Topology& topology, const Routing& routing, PortKey from, Lid to) {
  Route route;
  PortKey at = from;
  const auto ending = [&](RouteEnd end) {
    route.end = end;
    route.last = at.node;
    return route;
  };
  while (const Node* node = topology.node(at.node)) {
    if (node->is_switch()) {
      const auto& ports = node->ports;
      if (std::ranges::any_of(ports, [&](const Port& p) { return p.up() && has_lid(p, to); })) {
        return ending(RouteEnd::Arrived);
      }
      if (std::ranges::find(route.exits, at.node, &PortKey::node) != route.exits.end()) {
        return ending(RouteEnd::Loop);
      }
      const ForwardingTable* table = routing.table(at.node);
      if (table == nullptr) return ending(RouteEnd::TableUnknown);
      const auto exit = table->port_to(to);
      if (!exit) return ending(RouteEnd::NoEntry);
      if (*exit == 0) return ending(RouteEnd::Misdelivered);
      at.number = *exit;
    }
    const Port* port = node->port(at.number);
    if (!node->is_switch() && port != nullptr) {
      if (has_lid(*port, to)) return ending(RouteEnd::Arrived);
      if (!route.exits.empty()) return ending(RouteEnd::Misdelivered);
    }
    route.exits.push_back(at);
    // A link that the subnet manager has not made active carries no data.
    if (port == nullptr || port->state != PortState::Active || !port->far_end) break;
    const Port* far = topology.port(*port->far_end);
    if (far != nullptr && far->state != PortState::Active) break;
    at = *port->far_end;
  }
  return ending(RouteEnd::LinkDown);
}

}  // namespace perfmgr
