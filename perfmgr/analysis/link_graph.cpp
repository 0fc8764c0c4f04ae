#include "perfmgr/analysis/link_graph.h"

#include <algorithm>

#include "fabric/host.h"
#include "fabric/shortfall.h"
#include "fabric/tier.h"

namespace perfmgr::analysis {
namespace {

// Both ends of each cable that runs below the rate that it should, with that rate.
std::unordered_map<PortKey, LinkRate> expected_rates(const Topology& topology) {
  std::unordered_map<PortKey, LinkRate> rates;
  for (const Shortfall& shortfall : shortfalls(topology)) {
    rates[shortfall.cable.near.key()] = rates[shortfall.cable.far->key()] = shortfall.expected;
  }
  return rates;
}

Heading heading(unsigned from_tier, unsigned to_tier) {
  if (from_tier == to_tier) return Heading::Across;
  return from_tier < to_tier ? Heading::Up : Heading::Down;
}

}  // namespace

LinkGraph::LinkGraph(const Topology& topology) {
  const auto nodes = topology.nodes();
  const auto tier = tiers(topology);
  const auto expected = expected_rates(topology);
  std::vector<uint8_t> far_numbers;
  nodes_.reserve(nodes.size());
  for (NodeId from = 0; from < nodes.size(); ++from) {
    const Node& node = nodes[from];
    nodes_.emplace(node.guid, from);
    first_link_.push_back(LinkId(links_.size()));
    if (node.is_switch()) switches_.push_back(from);
    for (const Port& port : node.ports) {
      const auto far = far_end_of(topology, CableEnd{&node, &port});
      if (!far) continue;
      const auto to = NodeId(*topology.position(port.far_end->node));
      links_.push_back({.port = {node.guid, port.number},
                        .from = from,
                        .to = to,
                        .heading = heading(tier[from], tier[to]),
                        .from_host = !node.is_switch(),
                        .to_host = !nodes[to].is_switch(),
                        .from_adapter = in_host(node.type),
                        .up = port.up(),
                        .lid = port.lid,
                        .lmc = port.lmc});
      if (const auto found = expected.find(links_.back().port); found != expected.end()) {
        links_.back().expected = found->second;
      }
      far_numbers.push_back(far->port->number);
      set_rate(LinkId(links_.size() - 1), node, port);
    }
  }
  first_link_.push_back(LinkId(links_.size()));
  for (const LinkId id : all()) {
    for (const LinkId back : leaving(links_[id].to)) {
      if (links_[back].port.number == far_numbers[id]) links_[id].reverse = back;
    }
  }
  std::ranges::stable_sort(switches_, {}, [&](NodeId node) { return tier[node]; });
}

LinkRange LinkGraph::leaving(Guid node) const {
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? LinkRange() : leaving(found->second);
}

std::optional<LinkId> LinkGraph::find(PortKey port) const {
  for (const LinkId id : leaving(port.node)) {
    if (links_[id].port == port) return id;
  }
  return {};
}

void LinkGraph::set_rate(LinkId id, const Node& node, const Port& port) {
  Link& link = links_[id];
  link.rate = port.rate;
  if (slower(link.expected, port.rate)) link.expected = port.rate;
  link.scale = link_scale(node, port);
  link.capacity = float(link.scale.bytes_per_second);
  const double share = port.rate.data_bytes_per_second() / link.expected.data_bytes_per_second();
  link.shortfall = port.rate.known() ? float(1 - share) : 0;
}

Subgraph::Subgraph(const LinkGraph& graph)
    : Subgraph(graph, std::vector<bool>(graph.size(), true)) {}

Subgraph::Subgraph(const LinkGraph& graph, const std::vector<bool>& chosen) {
  for (const LinkId id : graph.all()) {
    if (!chosen[id]) continue;
    links.push_back(id);
    if (id > graph[id].reverse) continue;
    cables.push_back(id);
    ends.insert(ends.end(), {graph[id].port, graph.far_end(id)});
  }
  for (const NodeId node : graph.switches()) {
    bool whole = true;
    for (const LinkId id : graph.leaving(node)) whole &= chosen[id];
    if (whole) switches.push_back(node);
  }
}

}  // namespace perfmgr::analysis
