#include "perfmgr/sweep/plan.h"

#include <algorithm>
#include <bitset>

namespace perfmgr::sweep {
namespace {

// Enough for two switches of 254 ports to find a round that is free at both.
using Rounds = std::bitset<512>;

// A switch counts on a port that is down, and says so through its own LID. An adapter cannot.
bool readable(const Node& node, const Port& port, const PortFilter& scope) {
  return node.present && is_unicast(port.lid) &&
         (node.is_switch() || port.state >= PortState::Armed) && scope.covers(node, port);
}

End readable_far_end(const Topology& topology, const PortFilter& scope, End near) {
  if (!near.port->up() || !near.port->far_end) return {};
  const Node* node = topology.node(near.port->far_end->node);
  const Port* port = node ? node->port(near.port->far_end->number) : nullptr;
  if (!port || port == near.port || !port->up() || port->far_end != near.key() ||
      !readable(*node, *port, scope)) {
    return {};
  }
  return {node, port};
}

}  // namespace

std::vector<PlannedLink> plan_links(const Topology& topology, const PortFilter& scope) {
  struct Placed {
    size_t round;
    uint64_t hash;
    PlannedLink link;
  };
  std::vector<Placed> placed;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!readable(node, port, scope)) continue;
      const End near{&node, &port}, far = readable_far_end(topology, scope, near);
      if (!far.node || near.key() < far.key()) {
        placed.push_back({0, stable_hash(near.key()), {near, far}});
      }
    }
  }
  std::ranges::sort(placed, {}, &Placed::hash);

  std::vector<Rounds> taken(topology.nodes().size());
  const auto rounds_of = [&](const Node* node) -> Rounds& {
    return taken[node - topology.nodes().data()];
  };
  for (auto& [round, hash, link] : placed) {
    Rounds& near = rounds_of(link.first.node);
    Rounds& far = link.second.node ? rounds_of(link.second.node) : near;
    while (near[round] || far[round]) ++round;
    near[round] = far[round] = true;
  }
  std::ranges::stable_sort(placed, {}, &Placed::round);

  std::vector<PlannedLink> links;
  links.reserve(placed.size());
  for (const Placed& entry : placed) links.push_back(entry.link);
  return links;
}

}  // namespace perfmgr::sweep
