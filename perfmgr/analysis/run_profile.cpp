#include "perfmgr/analysis/run_profile.h"

namespace perfmgr::analysis {

RunProfile::RunProfile(const LinkGraph& graph, const JobShare& job, const JobTraffic& traffic)
    : links(graph.size()), graph_(graph), job_(job), traffic_(traffic), used_(graph.size()) {}

void RunProfile::add(const Frame& frame) {
  Mean sent;
  for (const JobPort& port : job_.ports()) {
    if (job_.runs_on(port.link)) add_port(frame, port.link, sent);
  }
  if (known(traffic_.throughput().back())) job_throughput.add(sent.total());
  for (const LinkId id : graph_.all()) {
    const Link& link = graph_[id];
    const Load& load = frame[id];
    LinkProfile& profile = links[id];
    profile.utilisation.add(load.utilisation, frame.seconds());
    profile.stall.add(load.stall, frame.seconds());
    if (known(load.bytes)) profile.errors.add(load.errors, frame.seconds());
    if (link.up && (!profile.slowest.known() || link.shortfall > 0)) profile.slowest = link.rate;
    if (link.from_host || link.to_host || !traffic_.in_reach(id) || !in_use(id, load)) continue;
    fabric_stall.add(load.stall);
    fabric_utilisation.add(load.utilisation);
  }
}

// Links that have carried nothing so far, such as a spare rail's, would swamp the distributions.
bool RunProfile::in_use(LinkId id, const Load& load) {
  if (load.active() || load.stalled()) used_[id] = true;
  return used_[id];
}

void RunProfile::add_port(const Frame& frame, LinkId out, Mean& total) {
  const Load& in = frame[graph_[out].reverse];
  total.add(frame[out].bytes, 1);
  if (!in_use(out, frame[out]) && !in_use(graph_[out].reverse, in)) return;
  port_throughput.add(frame[out].bytes + in.bytes);
  adapter_stall.add(frame[out].stall);
  inbound_stall.add(in.stall);
}

}  // namespace perfmgr::analysis
