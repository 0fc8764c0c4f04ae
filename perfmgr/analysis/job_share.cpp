#include "perfmgr/analysis/job_share.h"

#include <algorithm>
#include <unordered_set>

namespace perfmgr::analysis {
namespace {

// For each switch, how many of the job's leaf switches are it or lie below it.
std::vector<size_t> leaves_below(const LinkGraph& graph, std::span<const JobPort> ports) {
  std::vector<size_t> leaves(graph.node_count());
  for (const JobPort& port : ports) leaves[graph[port.link].to] = 1;
  std::vector<NodeId> last_child(graph.node_count(), UINT32_MAX);
  for (const NodeId node : graph.switches()) {
    for (const LinkId id : graph.leaving(node)) {
      const NodeId parent = graph[id].to;
      if (graph[id].heading != Heading::Up || last_child[parent] == node) continue;
      last_child[parent] = node;  // parallel cables count once
      leaves[parent] = std::min(leaves[parent] + leaves[node], ports.size());
    }
  }
  return leaves;
}

}  // namespace

JobShare::JobShare(const LinkGraph& graph, std::vector<JobPort> ports)
    : graph_(graph),
      ports_(std::move(ports)),
      member_(graph.size()),
      sources_(graph.node_count()),
      destinations_(graph.node_count()) {
  const auto leaves = leaves_below(graph, ports_);
  for (const NodeId node : graph.switches()) {
    if (leaves[node] > 0) above_.push_back(node);
  }
}

void JobShare::update(const Frame& frame) {
  running_ = 0;
  for (const JobPort& port : ports_) {
    member_[port.link] = port.held.overlaps(frame.period);
    running_ += member_[port.link];
  }
  for (const NodeId node : above_) {
    float in = 0;
    float own_in = 0;
    float out = 0;
    float own_out = 0;
    for (const LinkId id : graph_.leaving(node)) {
      if (graph_[id].heading != Heading::Down) continue;
      const LinkId back = graph_[id].reverse;
      in += or_zero(frame[back].bytes);
      own_in += or_zero(frame[back].bytes) * of(back);
      out += or_zero(frame[id].bytes);
      own_out += or_zero(frame[id].bytes) * of(id);
    }
    sources_[node] = in > 0 ? own_in / in : 0;
    destinations_[node] = out > 0 ? own_out / out : 0;
  }
}

float JobShare::of(LinkId id) const {
  const Link& link = graph_[id];
  if (link.from_host) return member_[id];
  if (link.to_host) return member_[link.reverse];
  if (link.heading == Heading::Up) return sources_[link.from];
  if (link.heading == Heading::Down) return destinations_[link.to];
  return (sources_[link.from] + destinations_[link.to]) / 2;
}

std::vector<bool> links_in_reach(const LinkGraph& graph, std::span<const JobPort> ports) {
  std::vector<bool> reach(graph.size());
  const auto add = [&](LinkId id) { reach[id] = reach[graph[id].reverse] = true; };
  std::unordered_set<NodeId> job_leaves;
  for (const JobPort& port : ports) {
    add(port.link);
    job_leaves.insert(graph[port.link].to);
  }
  // A route climbs only until it has the whole job below it.
  const auto leaves = leaves_below(graph, ports);
  for (const NodeId node : graph.switches()) {
    if (leaves[node] == 0 || leaves[node] >= job_leaves.size()) continue;
    for (const LinkId id : graph.leaving(node)) {
      if (graph[id].heading != Heading::Down && graph[id].to != node) add(id);
    }
  }
  return reach;
}

}  // namespace perfmgr::analysis
