#include "perfmgr/analysis/link_graph.h"

#include <algorithm>

#include "fabric/stall.h"

namespace perfmgr::analysis {
namespace {

// A port that is down remembers its last far end, which may since have been cabled elsewhere.
const Port* far_port(const Topology& topology, const Node& node, const Port& port) {
  const Port* far = port.far_end ? topology.port(*port.far_end) : nullptr;
  return far && far->far_end == PortKey{node.guid, port.number} ? far : nullptr;
}

LinkRate faster(LinkRate a, LinkRate b) {
  return a.data_bytes_per_second() >= b.data_bytes_per_second() ? a : b;
}

void set_rate(Link& link, const Node& node, const Port& port) {
  link.rate = port.rate;
  link.expected = faster(link.expected, port.rate);
  link.capacity = float(port.rate.data_bytes_per_second());
  const auto expected = float(link.expected.data_bytes_per_second());
  link.shortfall = port.rate.known() ? 1 - link.capacity / expected : 0;
  link.tick_seconds = float(stall_scale(node, port).seconds);
}

Heading heading(unsigned from_tier, unsigned to_tier) {
  if (from_tier == to_tier) return Heading::Across;
  return from_tier < to_tier ? Heading::Up : Heading::Down;
}

}  // namespace

LinkGraph::LinkGraph(const Topology& topology) {
  const auto nodes = topology.nodes();
  const auto tier = tiers(topology);
  std::vector<uint8_t> far_numbers;
  nodes_.reserve(nodes.size());
  for (NodeId from = 0; from < nodes.size(); ++from) {
    const Node& node = nodes[from];
    nodes_.emplace(node.guid, from);
    first_link_.push_back(LinkId(links_.size()));
    if (node.is_switch()) switches_.push_back(from);
    for (const Port& port : node.ports) {
      const Port* far = far_port(topology, node, port);
      if (!far) continue;
      const auto to = NodeId(*topology.position(port.far_end->node));
      links_.push_back({.port = {node.guid, port.number},
                        .from = from,
                        .to = to,
                        .heading = heading(tier[from], tier[to]),
                        .from_host = !node.is_switch(),
                        .to_host = !nodes[to].is_switch(),
                        .up = port.up(),
                        .expected = (port.enabled & far->enabled).best()});
      far_numbers.push_back(far->number);
      set_rate(links_.back(), node, port);
    }
  }
  first_link_.push_back(LinkId(links_.size()));
  for (const LinkId id : all()) {
    for (const LinkId back : leaving(links_[id].to)) {
      if (links_[back].port.number == far_numbers[id]) links_[id].reverse = back;
    }
  }
  std::ranges::stable_sort(switches_, {}, [&](NodeId node) { return tier[node]; });
  for (const LinkId id : all()) {
    if (links_[id].shortfall <= 0 || !like_its_neighbours(id)) continue;
    for (const LinkId end : {id, links_[id].reverse}) {
      links_[end].expected = links_[end].rate;
      links_[end].shortfall = 0;
    }
  }
}

// A switch's worth of links below what their ports allow is a choice of cable, not a fault.
bool LinkGraph::like_its_neighbours(LinkId id) const {
  int alike = 0;
  int unlike = 0;
  for (const LinkId other : leaving(links_[id].from)) {
    if (!links_[other].up || links_[other].heading != links_[id].heading) continue;
    ++(links_[other].rate == links_[id].rate ? alike : unlike);
  }
  return alike >= 3 && alike > unlike;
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

void LinkGraph::update(const Node& node, const Port& port) {
  const auto id = find({node.guid, port.number});
  if (!id) return;
  links_[*id].up = port.up();
  set_rate(links_[*id], node, port);
}

}  // namespace perfmgr::analysis
