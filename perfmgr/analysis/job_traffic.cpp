#include "perfmgr/analysis/job_traffic.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// Bytes still count where the link's rate, and so its utilisation, is unknown.
bool is_idle(const Load& load) {
  constexpr float kTrickle = 1e6F;
  return load.busy() < kIdle && (known(load.utilisation) || !(load.bytes > kTrickle));
}

}  // namespace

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
