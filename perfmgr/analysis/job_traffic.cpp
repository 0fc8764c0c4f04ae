#include "perfmgr/analysis/job_traffic.h"

#include <algorithm>
#include <unordered_set>

namespace perfmgr::analysis {
namespace {

float part(float own, float all) { return all > 0 ? own / all : 0; }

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

// Bytes still count where the link's rate, and so its utilisation, is unknown.
bool is_idle(const Load& load) {
  constexpr float kTrickle = 1e6F;
  return load.busy() < kIdle && (known(load.utilisation) || !(load.bytes > kTrickle));
}

}  // namespace

JobShare::JobShare(const LinkGraph& graph, std::vector<JobPort> ports)
    : graph_(graph), ports_(std::move(ports)), member_(graph.size()), below_(graph.node_count()) {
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
    Below below;
    for (const LinkId id : graph_.leaving(node)) {
      if (graph_[id].heading != Heading::Down) continue;
      const LinkId back = graph_[id].reverse;
      below.in += or_zero(frame[back].bytes);
      below.own_in += or_zero(frame[back].bytes) * of(back);
      below.out += or_zero(frame[id].bytes);
      below.own_out += or_zero(frame[id].bytes) * of(id);
      below.most_own_in += most_bytes(back, frame);
      below.most_own_out += most_bytes(id, frame);
    }
    below_[node] = below;
    below_[node].surely_held = meets_backlog(node, frame);
  }
}

// The job's traffic met a backlog if the uplinks with one carried more than all other senders sent,
// or if there was no other way up.
bool JobShare::meets_backlog(NodeId node, const Frame& frame) const {
  float rising = 0;
  float held = 0;
  for (const LinkId id : graph_.leaving(node)) {
    if (graph_[id].heading == Heading::Down) continue;
    rising += or_zero(frame[id].bytes);
    if (frame[id].full() || frame[id].stall >= 0.1F) held += or_zero(frame[id].bytes);
  }
  return held > 1.05F * (below_[node].in - below_[node].own_in) || held > 0.98F * rising;
}

float JobShare::of(LinkId id) const {
  const Link& link = graph_[id];
  if (link.from_host) return member_[id];
  if (link.to_host) return member_[link.reverse];
  const float by_source = part(below_[link.from].own_in, below_[link.from].in);
  const float by_destination = part(below_[link.to].own_out, below_[link.to].out);
  if (link.heading == Heading::Across) return (by_source + by_destination) / 2;
  return link.heading == Heading::Up ? by_source : by_destination;
}

float JobShare::most_bytes(LinkId id, const Frame& frame) const {
  const Link& link = graph_[id];
  const float bytes = or_zero(frame[id].bytes);
  if (link.from_host || link.to_host) return bytes * of(id);
  if (link.heading == Heading::Across) return bytes;
  const bool up = link.heading == Heading::Up;
  return std::min(bytes, up ? below_[link.from].most_own_in : below_[link.to].most_own_out);
}

float JobShare::at_most(LinkId id, const Frame& frame) const {
  return part(most_bytes(id, frame), frame[id].bytes);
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

JobTraffic::JobTraffic(const LinkGraph& graph, const JobShare& job)
    : graph_(graph), job_(job), reach_(links_in_reach(graph, job.ports())) {
  std::vector<bool> listed(graph.node_count());
  for (const JobPort& port : job.ports()) {
    positions_.emplace(port.link, ports_.size());
    ports_.push_back({.link = port.link});
    const NodeId leaf = graph[port.link].to;
    if (listed[leaf]) continue;
    listed[leaf] = true;
    for (const LinkId id : graph.leaving(leaf)) {
      if (reach_[id]) switch_links_.push_back(id);
    }
  }
}

void JobTraffic::add(const Frame& frame) {
  frames_.push_back(frame.period);
  add_ports(frame);
  if (known(throughput_.back())) add_uplinks(frame);
}

void JobTraffic::add_ports(const Frame& frame) {
  const float seconds = frame.seconds();
  std::vector<float>& rates = port_throughput_.emplace_back(ports_.size(), kUnknown);
  Mean mean;
  Mean inflow;
  float up = 0;
  bool sampled = false;
  for (size_t i = 0; i < ports_.size(); ++i) {
    PortTraffic& port = ports_[i];
    if (!job_.runs_on(port.link)) continue;
    const Load& out = frame[port.link];
    const Load& in = frame[graph_[port.link].reverse];
    port.sent.add(out.bytes, seconds);
    port.received.add(in.bytes, seconds);
    port.stall_out.add(out.stall, seconds);
    port.stall_in.add(in.stall, seconds);
    port.errors.add(out.errors, seconds);
    idle_ &= is_idle(out) && is_idle(in);
    rates[i] = out.bytes + in.bytes;
    mean.add(rates[i], 1);
    inflow.add(in.bytes - out.bytes, 1);
    up += graph_[port.link].up;
    sampled |= out.sampled;
  }
  sampled_frames_ += sampled;
  const bool seen = mean.weight() > 0 && mean.weight() >= up / 2;
  throughput_.push_back(seen ? mean.value() : kUnknown);
  inflow_.push_back(inflow.total());
  if (seen) seen_seconds_ += seconds;
}

void JobTraffic::add_uplinks(const Frame& frame) {
  for (const LinkId id : switch_links_) {
    if (!graph_[id].up) continue;
    const Load& load = frame[id];
    visibility_.add(known(load.stall) && known(load.utilisation), frame.seconds());
    if (graph_[id].to_host) continue;
    uplink_stall_.add(load.stall, frame.seconds());
    outside_.add(1 - job_.of(id), or_zero(load.bytes) * frame.seconds());
  }
}

float JobTraffic::inflow(uint32_t first_frame, uint32_t last_frame) const {
  Mean mean;
  for (uint32_t i = first_frame; i <= last_frame; ++i) mean.add(inflow_[i], 1);
  return mean.value();
}

std::vector<float> JobTraffic::throughput_of(std::span<const LinkId> ports) const {
  std::vector<size_t> chosen;
  for (const LinkId link : ports) chosen.push_back(positions_.at(link));
  std::vector<float> series;
  for (const auto& rates : port_throughput_) {
    Mean mean;
    for (const size_t position : chosen) mean.add(rates[position], 1);
    series.push_back(mean.value());
  }
  return series;
}

}  // namespace perfmgr::analysis
