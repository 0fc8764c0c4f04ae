#include "perfmgr/analysis/job_share.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// A job's traffic on a link does not keep exact step with its total.
constexpr float kSwing = 1.2F;

// Ports are read at different moments, so what enters and leaves a switch differs by this much.
constexpr float kSkew = 0.03F;

// A link that has carried less than this part of a job's traffic is not one of its ways.
constexpr float kUnused = 1e-5F;

float part(float some, float all) { return all > 0 ? std::clamp(some / all, 0.0F, 1.0F) : 0; }

// The job's part of the links on one side of a switch, given its part of those on the other side.
class Mixture {
 public:
  // Other hosts' bytes go to the `reserved` ones first.
  Mixture(float all, float own, float reserved) {
    const float foreign = std::clamp(all - own, 0.0F, reserved);
    of_reserved_ = part(std::min(reserved - foreign, own), reserved);
    of_rest_ = part(own, all - foreign);
  }

  // Of a link of whose bytes that part is not reserved.
  float share(float rest) const { return rest * of_rest_ + (1 - rest) * of_reserved_; }

 private:
  float of_reserved_;
  float of_rest_;
};

}  // namespace

std::vector<bool> links_between(const Paths& paths, std::span<const JobPort> ports) {
  std::vector<bool> used(paths.graph().size());
  std::vector<Endpoint> hosts;
  for (const JobPort& port : ports) {
    hosts.push_back({port.link});
    used[port.link] = used[paths.graph()[port.link].reverse] = true;
  }
  paths.walk(hosts, hosts, [&](const Paths::Ways& ways) {
    for (const Paths::Hop& hop : ways.hops) used[hop.link] = true;
  });
  return used;
}

JobShare::JobShare(const LinkGraph& graph, std::vector<JobPort> ports)
    : graph_(graph),
      ports_(std::move(ports)),
      member_(graph.size()),
      reach_(graph.size()),
      shares_(graph.size()) {}

void JobShare::route(std::vector<bool> links) {
  routed_ = std::move(links);
  quietest_.assign(graph_.size(), kUnknown);
  std::vector<bool> above(graph_.node_count());
  for (const LinkId id : graph_.all()) {
    if (!routed_[id]) continue;
    reach_[id] = reach_[graph_[id].reverse] = true;
    above[graph_[id].from] = true;
  }
  above_.clear();
  for (const NodeId node : graph_.switches()) {
    if (!above[node]) continue;
    above_.push_back(node);
    for (const LinkId id : graph_.leaving(node)) {
      if (graph_[id].heading == Heading::Up) above[graph_[id].to] = true;
    }
  }
}

void JobShare::update(const Frame& frame) {
  std::ranges::fill(shares_, Estimate());
  update_ports(frame);
  for (const NodeId node : above_) {
    mix(node, true, frame);
    mix(node, false, frame);
  }
}

void JobShare::update_ports(const Frame& frame) {
  sent_ = received_ = 0;
  float running = 0;
  for (const JobPort& port : ports_) {
    member_[port.link] = port.held.overlaps(frame.period);
    if (!member_[port.link]) continue;
    const LinkId back = graph_[port.link].reverse;
    shares_[port.link] = shares_[back] = Estimate::exactly(1);
    sent_ += or_zero(frame[port.link].bytes);
    received_ += or_zero(frame[back].bytes);
    running += frame[port.link].active();
  }
  port_rate_ = running > 0 ? sent_ / running : 0;
}

// For what part of the link's bytes the job has room.
float JobShare::room(LinkId id, float bytes) const {
  const float traffic = std::max(sent_, received_);
  // What the job exchanges with hosts outside it, such as storage, can be on any link.
  const float outside = part(std::abs(inflow()), traffic);
  if (!routed_[id]) return outside;
  return known(quietest_[id])
             ? std::min(part(kSwing * quietest_[id] * traffic, bytes) + outside, 1.0F)
             : 1;
}

// Shares out the links by which traffic rises from the switch, or those by which it descends to it.
void JobShare::mix(NodeId node, bool rising, const Frame& frame) {
  const auto upper = [&](LinkId id) { return rising ? id : graph_[id].reverse; };
  const auto congested = [&](LinkId id) { return frame[id].stalled() || frame[id].full(); };
  float below = 0;
  Estimate own;
  float excess = 0;
  float held = 0;
  bool avoidable = false;
  for (const LinkId id : graph_.leaving(node)) {
    const bool down = graph_[id].heading == Heading::Down;
    const LinkId link = down ? graph_[upper(id)].reverse : upper(id);
    const float bytes = or_zero(frame[link].bytes);
    if (down) {
      below += bytes;
      own += shares_[link] * bytes;
    } else {
      excess += bytes * (1 - room(link, bytes));
      if (congested(link)) held += bytes;
      avoidable |= graph_[link].up && !congested(link);
    }
  }
  const Mixture likely(below, own.likely, excess);
  // With no free way, the job cannot have kept off the congested ones.
  const Mixture least(below, own.least - kSkew * below, avoidable ? held : 0);
  for (const LinkId id : graph_.leaving(node)) {
    const LinkId link = upper(id);
    const float bytes = frame[link].bytes;
    if (graph_[id].heading == Heading::Down || !known(bytes)) continue;
    if (frame[link].stalled() && !frame[link].active()) {
      // Nothing gets through, so the bytes do not show who is waiting.
      if (routed_[link] && !(quietest_[link] < kUnused)) shares_[link] = {0, 0, 1};
      continue;
    }
    const float fits = room(link, bytes);
    const float most = std::min(fits + (1 - fits) * likely.share(0), part(own.most, bytes));
    const Estimate share{least.share(avoidable && congested(link) ? 0 : 1),
                         std::min(likely.share(fits), most), most};
    if (graph_[id].heading == Heading::Across) {
      // Each end has its say, and the job may be passing through from elsewhere in the tier.
      shares_[link] += share * 0.5F;
      shares_[link].most = std::min(std::max(shares_[link].most, fits), 1.0F);
    } else {
      shares_[link] = share;
    }
    if (!(port_rate_ > 0)) continue;
    // One frame is not trusted alone, as ports are read at different moments.
    const float ratio = bytes / std::max(sent_, received_);
    float& quietest = quietest_[link];
    quietest = known(quietest) ? std::min(quietest, (quietest + ratio) / 2) : ratio;
  }
}

}  // namespace perfmgr::analysis
