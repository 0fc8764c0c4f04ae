#include "perfmgr/analysis/route_balance.h"

#include <algorithm>
#include <map>

#include "fabric/tier.h"

namespace perfmgr::analysis {
namespace {

void add_link(EqualLinks& group, PortKey port, PortRoutes routes) {
  if (group.links == 0 || routes.paths > group.most.paths) {
    group.busiest = port;
    group.most = routes;
  }
  if (group.links == 0 || routes.paths < group.least.paths) {
    group.idlest = port;
    group.least = routes;
  }
  group.mean_paths += (double(routes.paths) - group.mean_paths) / double(++group.links);
}

}  // namespace

std::vector<EqualLinks> route_balance(const Topology& topology, const RouteSurvey& survey) {
  const std::vector<unsigned> tier = tiers(topology);
  const bool tree = is_tree(topology, tier);
  const auto tier_of = [&](const Node* node) { return tier[node - topology.nodes().data()]; };
  std::vector<EqualLinks> all;
  for (const Node& node : topology.nodes()) {
    if (!node.is_switch()) continue;
    std::map<std::pair<std::optional<Guid>, double>, EqualLinks> groups;
    for (const Port& port : node.ports) {
      const auto far = far_end_of(topology, CableEnd{&node, &port});
      if (!far || !far->node->is_switch() || port.state != PortState::Active) continue;
      const bool uplink = tree && tier_of(far->node) > tier_of(&node);
      if (survey.unknown_pairs > 0 && !(uplink && tier_of(&node) == kLeafTier)) continue;
      const auto neighbour = uplink ? std::nullopt : std::optional(far->node->guid);
      EqualLinks& group = groups[{neighbour, port.rate.data_bytes_per_second()}];
      group.neighbour = neighbour;
      const PortKey key{node.guid, port.number};
      const auto routes = survey.ports.find(key);
      add_link(group, key, routes == survey.ports.end() ? PortRoutes{} : routes->second);
    }
    for (const auto& [key, group] : groups) {
      if (group.links > 1 && group.most.paths > 0) all.push_back(group);
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const EqualLinks& group) {
    return std::pair(group.uneven(), group.ratio());
  });
  return all;
}

}  // namespace perfmgr::analysis
