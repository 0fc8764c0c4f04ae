#include "perfmgr/analysis/verdict.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// Above this part of a link's traffic, the link is the job's own.
constexpr float kOwnShare = 0.75F;
// Stalls below this part of an episode's time, at the job's mean port, are normal on a busy fabric.
constexpr float kNotableStall = 0.03F;

// A part of the job's time.
constexpr float kLeastLoss = 0.03F;

float seconds_of(const Episode& episode) { return float(seconds_in(episode.period.length())); }

class Assessor {
 public:
  Assessor(const LinkGraph& graph, const JobTraffic& traffic) : graph_(graph), traffic_(traffic) {
    std::vector<float> stalls;
    for (const PortTraffic& port : traffic.ports()) stalls.push_back(port.stall_in.value());
    usual_stall_in_ = stalls.size() > 2 ? median(stalls) : 0;
  }

  Impact assess(Episode episode) const {
    const Link& root = graph_[episode.root];
    Impact impact{.episode = std::move(episode)};
    impact.own_cable = (root.from_host || root.to_host) && impact.episode.job.share > 0.5F;
    impact.fed_from_outside = inflow(impact.episode) > 0.5F;
    time(impact);
    impact.effect = effect(impact);
    return impact;
  }

 private:
  // What the job took in from outside, as a part of the root's traffic; negative if it sent out.
  float inflow(const Episode& episode) const {
    const float load = episode.evidence.utilisation * float(episode.rate.data_bytes_per_second());
    return traffic_.inflow(episode.first_frame, episode.last_frame) / load;
  }

  // Hosts that wait for each other all slow down together. Others slow down alone.
  void time(Impact& impact) const {
    const Episode& episode = impact.episode;
    impact.dip = find_dip(traffic_.throughput(), episode.first_frame, episode.last_frame);
    if (!impact.dip || impact.dip->clear() || episode.job.ports.empty()) return;
    const auto local = find_dip(traffic_.throughput_of(episode.job.ports), episode.first_frame,
                                episode.last_frame);
    if (!local || !local->clear()) return;
    impact.dip = local;
    impact.dip_is_local = true;
  }

  bool self_made(const Impact& impact) const {
    const Episode& episode = impact.episode;
    const Exposure& job = episode.job;
    if (episode.kind == RootKind::Degraded || episode.kind == RootKind::Unexplained) return false;
    // If all of its hosts take data as slowly, that is how fast these hosts are.
    if (episode.kind == RootKind::SlowDrain) {
      return impact.own_cable && usual_stall_in_ > episode.evidence.stall / 2;
    }
    // A job that writes to a server fills the server's link.
    if (graph_[episode.root].to_host && !impact.own_cable) return inflow(episode) < -kOwnShare;
    return job.share >= kOwnShare && !impact.fed_from_outside;
  }

  // Whether the counters show harm even without a better stretch to compare with.
  static bool plainly_harmful(const Impact& impact) {
    const Episode& episode = impact.episode;
    const RootEvidence& root = episode.evidence;
    if (episode.kind == RootKind::SlowDrain && impact.own_cable) return root.stall >= 0.2F;
    const bool slow_link =
        episode.kind == RootKind::Degraded && episode.rate != episode.expected_rate;
    if (slow_link && episode.job.share >= kOwnShare) return root.utilisation >= 0.5F;
    const bool surely_held = episode.job.sure_seconds >= 0.08F * seconds_of(episode);
    const bool not_its_doing = episode.kind == RootKind::Degraded || episode.job.most_share < 0.7F;
    return !impact.dip && surely_held && not_its_doing && root.busy() >= kBacklog;
  }

  // A job that fills a link for a moment is using the fabric, not congesting it.
  bool is_lasting(const Impact& impact) const {
    const Episode& episode = impact.episode;
    const bool backlog = episode.evidence.busy() >= kBacklog;
    return (backlog && seconds_of(episode) >= 0.1F * traffic_.seen_seconds()) ||
           episode.job.stalled_seconds >= kNotableStall * traffic_.seen_seconds();
  }

  Effect effect(const Impact& impact) const {
    const Episode& episode = impact.episode;
    const bool on_its_way = episode.kind == RootKind::Degraded && episode.job.share > 0.05F;
    if (episode.job.ports.empty() && !impact.own_cable && !on_its_way) return Effect::InReach;
    const bool dipped = impact.dip && impact.dip->clear();
    const bool notable = episode.job.stalled_seconds >= kNotableStall * seconds_of(episode);
    if (episode.evidence.imbalance > kMostImbalance) return Effect::Possible;
    if (self_made(impact)) return is_lasting(impact) ? Effect::Own : Effect::Harmless;
    if (plainly_harmful(impact)) return Effect::Slowed;
    // An episode of one frame can coincide with a dip by chance.
    const bool brief = episode.last_frame - episode.first_frame < 2;
    const bool backlog = episode.evidence.busy() >= kBacklog;
    if (dipped && brief && !backlog) return Effect::Harmless;
    if (dipped) return episode.confidence == Confidence::Low ? Effect::Possible : Effect::Slowed;
    const bool undecided = impact.dip ? impact.dip->suggestive() && backlog
                                      : notable || episode.confidence > Confidence::Low;
    return undecided ? Effect::Possible : Effect::Harmless;
  }

  const LinkGraph& graph_;
  const JobTraffic& traffic_;
  float usual_stall_in_ = 0;
};

// In seconds of the job's time, roughly.
float harm(const Impact& impact) {
  const Episode& episode = impact.episode;
  const float dip = impact.dip && impact.dip->clear() ? impact.dip->depth : 0;
  // Stalls are mostly inferred, so they only break ties between dips in throughput.
  return dip * seconds_of(episode) + episode.job.stalled_seconds / 10;
}

// While a job is congesting itself, its pauses leave others room to fill links. So a lighter
// episode within one of its own is not blamed for a dip.
void share_out_dips(std::vector<Impact>& impacts) {
  for (Impact& blamed : impacts) {
    if (blamed.effect != Effect::Slowed || blamed.episode.kind == RootKind::Degraded) continue;
    for (const Impact& own : impacts) {
      const bool within = own.episode.first_frame <= blamed.episode.first_frame + 2 &&
                          blamed.episode.last_frame <= own.episode.last_frame + 2;
      const float own_stall = own.episode.job.stalled_seconds / seconds_of(own.episode);
      if (own.effect == Effect::Own && within &&
          own_stall > blamed.episode.job.stalled_seconds / seconds_of(blamed.episode)) {
        blamed.effect = Effect::Possible;
      }
    }
  }
}

// What costs a job next to nothing is not why it was slow.
void discount_slight_harm(std::vector<Impact>& impacts, float job_seconds) {
  float lost = 0;
  for (const Impact& impact : impacts) {
    if (impact.effect != Effect::Slowed) continue;
    const bool dipped = impact.dip && impact.dip->clear();
    lost += (dipped ? impact.dip->depth : 1) * seconds_of(impact.episode);
  }
  for (Impact& impact : impacts) {
    if (impact.effect == Effect::Slowed && lost < kLeastLoss * job_seconds)
      impact.effect = Effect::Slight;
  }
}

constexpr size_t kFewestFrames = 3;

Outcome decide(const JobTraffic& traffic, std::span<const Impact> impacts, Milliseconds running,
               bool lost_link) {
  const auto first_is = [&](Effect effect) {
    return !impacts.empty() && impacts.front().effect == effect;
  };
  const auto frames = size_t(std::ranges::count_if(traffic.throughput(), known));
  if (first_is(Effect::Slowed) && frames >= kFewestFrames) {
    const bool by_host = impacts[0].own_cable && impacts[0].episode.kind == RootKind::SlowDrain;
    return by_host ? Outcome::SlowHost : Outcome::Root;
  }
  if (lost_link) return Outcome::OwnLinkDown;
  if (frames < kFewestFrames) {
    return traffic.sampled_frames() < kFewestFrames ? Outcome::TooFewSamples
                                                    : Outcome::TrafficUnseen;
  }
  if (traffic.seen_seconds() < 0.7 * seconds_in(running)) return Outcome::MostlyUnrecorded;
  if (traffic.idle()) return Outcome::Idle;
  if (!(traffic.stall_visibility() >= 0.9F)) return Outcome::StallsUnseen;
  if (first_is(Effect::Own)) return Outcome::SelfCongested;
  return first_is(Effect::Possible) ? Outcome::Ambiguous : Outcome::Unhindered;
}

}  // namespace

std::string_view to_string(Effect effect) {
  constexpr std::array kNames{"slowed", "own", "possible", "slight", "harmless", "in_reach"};
  return kNames.at(size_t(effect));
}

std::vector<Impact> assess(const LinkGraph& graph, const JobTraffic& traffic,
                           std::vector<Episode> episodes) {
  const Assessor assessor(graph, traffic);
  std::vector<Impact> impacts;
  for (Episode& episode : episodes) {
    Impact impact = assessor.assess(std::move(episode));
    if (impact.effect == Effect::InReach && !traffic.in_reach(impact.episode.root)) continue;
    impacts.push_back(std::move(impact));
  }
  share_out_dips(impacts);
  discount_slight_harm(impacts, traffic.seen_seconds());
  std::ranges::stable_sort(
      impacts, {}, [](const Impact& impact) { return std::pair(impact.effect, -harm(impact)); });
  return impacts;
}

Verdict verdict_of(Outcome outcome) {
  if (outcome <= Outcome::OwnLinkDown) return Verdict::Fabric;
  if (outcome == Outcome::SelfCongested) return Verdict::SelfCongestion;
  if (outcome == Outcome::SlowHost) return Verdict::SlowHost;
  return outcome <= Outcome::Idle ? Verdict::NotFabric : Verdict::CannotTell;
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"fabric", "self_congestion", "slow_host", "not_fabric",
                              "cannot_tell"};
  return kNames.at(size_t(verdict));
}

Judgement judge(const LinkGraph& graph, const JobTraffic& traffic, std::vector<Episode> episodes,
                Milliseconds running, bool lost_link) {
  Judgement judgement{.impacts = assess(graph, traffic, std::move(episodes))};
  judgement.outcome = decide(traffic, judgement.impacts, running, lost_link);
  return judgement;
}

}  // namespace perfmgr::analysis
