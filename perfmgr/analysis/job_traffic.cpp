#include "perfmgr/analysis/job_traffic.h"

namespace perfmgr::analysis {
namespace {

// Bytes still count where the link's rate, and so its utilisation, is unknown.
bool is_idle(const Load& load) {
  constexpr float kTrickle = 1e6F;
  return load.busy() < kIdle && (known(load.utilisation) || !(load.bytes > kTrickle));
}

}  // namespace

JobTraffic::JobTraffic(const LinkGraph& graph, const JobShare& job) : graph_(graph), job_(job) {
  std::vector<bool> listed(graph.node_count());
  for (const JobPort& port : job.ports()) {
    ports_.push_back({.link = port.link});
    const NodeId leaf = graph[port.link].to;
    if (listed[leaf]) continue;
    listed[leaf] = true;
    for (const LinkId id : graph.leaving(leaf)) switch_links_.push_back(id);
  }
}

void JobTraffic::add(const Frame& frame) {
  frames_.push_back(frame.period);
  add_ports(frame);
  if (known(throughput_.back())) add_uplinks(frame);
}

void JobTraffic::add_ports(const Frame& frame) {
  const float seconds = frame.seconds();
  Mean mean;
  float up = 0;
  bool sampled = false;
  for (PortTraffic& port : ports_) {
    if (!job_.runs_on(port.link)) continue;
    const Load& out = frame[port.link];
    const Load& in = frame[graph_[port.link].reverse];
    port.sent.add(out.bytes, seconds);
    port.received.add(in.bytes, seconds);
    port.stall_out.add(out.stall, seconds);
    port.stall_in.add(in.stall, seconds);
    port.errors.add(out.errors, seconds);
    idle_ &= is_idle(out) && is_idle(in);
    mean.add(out.bytes + in.bytes, 1);
    up += graph_[port.link].up;
    sampled |= out.sampled;
  }
  sampled_frames_ += sampled;
  const bool seen = mean.weight() > 0 && mean.weight() >= up / 2;
  throughput_.push_back(seen ? mean.value() : kUnknown);
  if (seen) seen_seconds_ += seconds;
}

void JobTraffic::add_uplinks(const Frame& frame) {
  for (const LinkId id : switch_links_) {
    if (!graph_[id].up || !job_.in_reach(id)) continue;
    const Load& load = frame[id];
    visibility_.add(known(load.stall) && known(load.utilisation), frame.seconds());
    if (graph_[id].to_host) continue;
    uplink_stall_.add(load.stall, frame.seconds());
    if (load.active()) outside_.add(1 - job_.of(id).likely, load.bytes * frame.seconds());
  }
}

}  // namespace perfmgr::analysis
