#include "perfmgr/sim/job_run.h"

#include <algorithm>

namespace perfmgr::sim {
namespace {

// All-to-all traffic is sampled: each host sends to this many others.
constexpr size_t kMostPartners = 8;
// Adaptive routing spreads what one adapter port sends over about this many paths.
constexpr float kPathsPerPort = 12;
constexpr size_t kMostPathsPerFlow = 8;
// The share of a flow that keeps trying all its paths evenly.
constexpr float kProbing = 0.04F;
// The share of a brief stall that a switch's buffer passes on upstream.
constexpr float kPassedOn = 0.4F;

// Each host sends to the hosts this far after it.
std::vector<size_t> shifts_of(Pattern pattern, size_t hosts, Random& random) {
  if (pattern == Pattern::Pairs) return {hosts / 2};
  if (pattern == Pattern::Stencil) {
    const auto side = size_t(std::sqrt(double(hosts)));
    return {1, hosts - 1, side, hosts - side};
  }
  if (pattern != Pattern::AllToAll) return {1};
  const size_t partners = std::min(hosts - 1, kMostPartners);
  std::vector<size_t> shifts;
  for (size_t i = 0; i < partners; ++i) {
    const size_t first = i * (hosts - 1) / partners;
    shifts.push_back(1 + first + random.below((i + 1) * (hosts - 1) / partners - first));
  }
  return shifts;
}

float built_for(const Network& network, Index adapter) {
  const Socket& socket = network.sockets[adapter];
  if (socket.peer == kNone) return 0;
  const LinkRate best = (socket.enabled & network.sockets[socket.peer].enabled).best();
  return float((best.known() ? best : socket.rate).data_bytes_per_second());
}

}  // namespace

JobRun::JobRun(Job job, const Network& network, Random random)
    : job_(std::move(job)), random_(random), burstiness_(float(random_.log_between(0.02, 0.3))) {
  if (job_.hosts.size() >= 2) add_flows(network);
  if (in_lockstep()) even_out_flows();
  job_.hosts = std::vector<Host>();
  phase_left_ = seconds_in(job_.burst) * random_.unit();
}

void JobRun::add_flows(const Network& network) {
  const std::vector<Host>& hosts = job_.hosts;
  const std::vector<size_t> shifts = shifts_of(job_.pattern, hosts.size(), random_);
  const bool incast = job_.pattern == Pattern::Incast;
  const size_t senders = job_.pattern == Pattern::Pairs ? hosts.size() / 2 : hosts.size();
  const float weight = 1 / float(shifts.size());
  for (size_t sender = incast ? 1 : 0; sender < senders; ++sender) {
    for (size_t rail = 0; rail < hosts[sender].rails.size(); ++rail) {
      const Index from = network.socket_of(hosts[sender].rails[rail]);
      for (const size_t shift : shifts) {
        const auto& targets = hosts[incast ? 0 : (sender + shift) % hosts.size()].rails;
        // Where rails differ in number, the host with fewer decides.
        if (rail >= targets.size()) continue;
        const Index to = network.socket_of(targets[rail]);
        const float line = std::min(built_for(network, from), built_for(network, to));
        if (line > 0) flows_.push_back({from, to, float(job_.intensity) * line * weight, weight});
      }
    }
  }
}

// All ranks have as much to send, however fast their adapters are.
void JobRun::even_out_flows() {
  if (flows_.empty()) return;
  const float slowest = std::ranges::min(flows_, {}, &Flow::usual_rate).usual_rate;
  for (Flow& flow : flows_) flow.usual_rate = slowest;
}

void JobRun::route(Router& router, Routing routing) {
  strands_.clear();
  hops_.clear();
  std::vector<size_t> ends;
  for (Flow& flow : flows_) {
    const auto spread = std::min(size_t(std::ceil(kPathsPerPort * flow.weight)), kMostPathsPerFlow);
    flow.first_strand = ends.size();
    for (size_t i = 0; i < (routing == Routing::Adaptive ? spread : 1); ++i) {
      const size_t start = hops_.size();
      if (!router.route(flow.from, flow.to, routing, hops_)) break;
      ends.push_back(hops_.size());
      if (hops_.size() - start <= 2) break;  // within one switch there is no choice
    }
    flow.strand_count = ends.size() - flow.first_strand;
    const float share = 1 / float(std::max(flow.strand_count, 1U));
    strands_.insert(strands_.end(), flow.strand_count,
                    {.weight = flow.weight * share, .share = share, .can_swerve = share < 1});
  }
  hops_.shrink_to_fit();
  for (size_t i = 0, start = 0; i < ends.size(); start = ends[i++]) {
    strands_[i].hops = std::span(hops_).subspan(start, ends[i] - start);
  }
}

std::span<Strand> JobRun::strands_of(const Flow& flow) {
  return std::span(strands_).subspan(flow.first_strand, flow.strand_count);
}

void JobRun::want(double step_seconds) {
  if (job_.burst.count() > 0 && phase_left_ <= 0) {
    sending_ = !sending_;
    const double length = seconds_in(sending_ ? job_.burst : job_.pause) * random_.jitter(0.2);
    phase_left_ = std::max(phase_left_, -step_seconds) + length;
  }
  const double together = sending_ ? random_.jitter(job_.noise) : 0;
  const double apart = in_lockstep() ? job_.noise / 10 : job_.noise;
  for (Flow& flow : flows_) {
    flow.demand = sending_ ? flow.usual_rate * float(together * random_.jitter(apart)) : 0;
    for (Strand& strand : strands_of(flow)) strand.rate = flow.demand * strand.share;
  }
}

JobRun::Progress JobRun::measure() {
  Progress slowest;
  double wanted = 0;
  double got = 0;
  for (Flow& flow : flows_) {
    float rate = 0;
    Index root = kNone;
    for (const Strand& strand : strands_of(flow)) {
      rate += strand.rate;
      if (strand.root != kNone) root = strand.root;
    }
    flow.achieved = root == kNone ? 1 : std::min(1.F, rate / flow.demand);
    if (flow.achieved < slowest.pace) slowest = {flow.achieved, root};
    wanted += flow.demand;
    got += flow.demand * flow.achieved;
  }
  if (!in_lockstep() && slowest.root != kNone) slowest.pace = got / wanted;
  return slowest;
}

// Moves a flow's demand to the paths that took it.
void JobRun::adapt(const Flow& flow) {
  const auto strands = strands_of(flow);
  const bool has_free_path = std::ranges::any_of(
      strands, [](const Strand& strand) { return strand.root == kNone || strand.held_at == 0; });
  for (Strand& strand : strands) {
    strand.share = (1 - kProbing) * strand.rate / (flow.demand * flow.achieved) +
                   kProbing / float(strands.size());
    strand.can_swerve = has_free_path;
  }
}

JobRun::Progress JobRun::settle(double step_seconds, std::span<Channel> channels) {
  const Progress progress = sending_ ? measure() : Progress{};
  phase_left_ -= step_seconds * progress.pace;
  if (!sending_) return progress;
  const auto packets_per_byte = float(random_.jitter(0.01) / job_.packet_bytes);
  for (const Flow& flow : flows_) {
    if (flow.demand == 0) continue;
    if (flow.strand_count > 1) adapt(flow);
    // In lockstep, a flow that is done early waits for the slowest.
    const float active = in_lockstep() ? float(progress.pace) / flow.achieved : 1;
    for (Strand& strand : strands_of(flow)) {
      strand.rate *= active;
      for (size_t i = 0; i < strand.hops.size(); ++i) {
        Channel& channel = channels[strand.hops[i]];
        channel.bytes += strand.rate;
        channel.packets += strand.rate * packets_per_byte;
        if (strand.root != kNone && i <= strand.held_at) {
          channel.backlogged = std::max(channel.backlogged, active);
        }
      }
    }
  }
  return progress;
}

void JobRun::jostle(std::span<Channel> channels) const {
  if (!sending_) return;
  for (const Strand& strand : strands_) {
    float next_takes = 0;  // seconds for each byte
    float excess = 0;
    for (size_t i = strand.hops.size(); i-- > 0;) {
      Channel& channel = channels[strand.hops[i]];
      const float takes = 1 / channel.capacity;
      excess = std::max(kPassedOn * excess, std::max(next_takes, takes) - 1 / channel.line);
      channel.stalled += burstiness_ * strand.rate * excess;
      const float others = (channel.bytes - strand.rate) * takes;
      next_takes = takes * (1 + 2 * others * others);
    }
  }
}

}  // namespace perfmgr::sim
