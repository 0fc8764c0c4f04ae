#include "perfmgr/analysis/finding.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// Above this part of a link's traffic, the link is the job's own.
constexpr float kOwnShare = 0.75F;
// Stalls below this part of an episode's time, at the job's mean port, are everyday friction.
constexpr float kNotableStall = 0.03F;

// Of the job's time.
constexpr float kLeastLoss = 0.03F;

float seconds_of(const Episode& episode) { return float(seconds_in(episode.period.length())); }

class Assessor {
 public:
  Assessor(const LinkGraph& graph, const JobTraffic& traffic) : graph_(graph), traffic_(traffic) {
    std::vector<float> stalls;
    for (const PortTraffic& port : traffic.ports()) stalls.push_back(port.stall_in.value());
    usual_stall_in_ = stalls.size() > 2 ? median(stalls) : 0;
  }

  Finding assess(Episode episode) const {
    const Link& root = graph_[episode.root];
    Finding finding{.episode = std::move(episode)};
    finding.own_cable = (root.from_host || root.to_host) && finding.episode.job.share > 0.5F;
    finding.fed_from_outside = inflow(finding.episode) > 0.5F;
    time(finding);
    finding.effect = effect(finding);
    return finding;
  }

 private:
  // What the job took in from outside, as a part of the root's traffic; negative if it sent out.
  float inflow(const Episode& episode) const {
    const float load = episode.evidence.utilisation * float(episode.rate.data_bytes_per_second());
    return traffic_.inflow(episode.first_frame, episode.last_frame) / load;
  }

  // Hosts that wait for each other all slow down together. Others slow down alone.
  void time(Finding& finding) const {
    const Episode& episode = finding.episode;
    finding.dip = find_dip(traffic_.throughput(), episode.first_frame, episode.last_frame);
    if (!finding.dip || finding.dip->clear() || episode.job.ports.empty()) return;
    const auto local = find_dip(traffic_.throughput_of(episode.job.ports), episode.first_frame,
                                episode.last_frame);
    if (!local || !local->clear()) return;
    finding.dip = local;
    finding.dip_is_local = true;
  }

  bool self_made(const Finding& finding) const {
    const Episode& episode = finding.episode;
    const Exposure& job = episode.job;
    if (episode.kind == RootKind::Degraded || episode.kind == RootKind::Unexplained) return false;
    // If all of its hosts take data as slowly, that is how fast these hosts are.
    if (episode.kind == RootKind::SlowDrain) {
      return finding.own_cable && usual_stall_in_ > episode.evidence.stall / 2;
    }
    // A job that writes to a server fills the server's link.
    if (graph_[episode.root].to_host && !finding.own_cable) return inflow(episode) < -kOwnShare;
    return job.share >= kOwnShare && !finding.fed_from_outside;
  }

  // Whether the counters show harm even without a better stretch to compare with.
  static bool plainly_harmful(const Finding& finding) {
    const Episode& episode = finding.episode;
    const RootEvidence& root = episode.evidence;
    if (episode.kind == RootKind::SlowDrain && finding.own_cable) return root.stall >= 0.2F;
    const bool slow_link =
        episode.kind == RootKind::Degraded && episode.rate != episode.expected_rate;
    if (slow_link && episode.job.share >= kOwnShare) return root.utilisation >= 0.5F;
    const bool surely_held = episode.job.sure_seconds >= 0.08F * seconds_of(episode);
    const bool not_its_doing = episode.kind == RootKind::Degraded || episode.job.most_share < 0.7F;
    return !finding.dip && surely_held && not_its_doing && root.busy() >= kBacklog;
  }

  // A job that fills a link for a moment is using the fabric, not congesting it.
  bool is_lasting(const Finding& finding) const {
    const Episode& episode = finding.episode;
    const bool backlog = episode.evidence.busy() >= kBacklog;
    return (backlog && seconds_of(episode) >= 0.1F * traffic_.seen_seconds()) ||
           episode.job.stalled_seconds >= kNotableStall * traffic_.seen_seconds();
  }

  Effect effect(const Finding& finding) const {
    const Episode& episode = finding.episode;
    const bool on_its_way = episode.kind == RootKind::Degraded && episode.job.share > 0.05F;
    if (episode.job.ports.empty() && !finding.own_cable && !on_its_way) return Effect::InReach;
    const bool dipped = finding.dip && finding.dip->clear();
    const bool notable = episode.job.stalled_seconds >= kNotableStall * seconds_of(episode);
    if (episode.evidence.imbalance > kMostImbalance) return Effect::Possible;
    if (self_made(finding)) return is_lasting(finding) ? Effect::Own : Effect::Harmless;
    if (plainly_harmful(finding)) return Effect::Slowed;
    // A moment's queue coincides with a dip too easily.
    const bool brief = episode.last_frame - episode.first_frame < 2;
    const bool backlog = episode.evidence.busy() >= kBacklog;
    if (dipped && brief && !backlog) return Effect::Harmless;
    if (dipped) return episode.confidence == Confidence::Low ? Effect::Possible : Effect::Slowed;
    const bool undecided = finding.dip ? finding.dip->suggestive() && backlog
                                       : notable || episode.confidence > Confidence::Low;
    return undecided ? Effect::Possible : Effect::Harmless;
  }

  const LinkGraph& graph_;
  const JobTraffic& traffic_;
  float usual_stall_in_ = 0;
};

// In seconds of the job's time, roughly.
float harm(const Finding& finding) {
  const Episode& episode = finding.episode;
  const float dip = finding.dip && finding.dip->clear() ? finding.dip->depth : 0;
  // Stalls are mostly inferred, so they only order what dips do not.
  return dip * seconds_of(episode) + episode.job.stalled_seconds / 10;
}

// While a job is congesting itself, its pauses leave others room to fill links. So a lighter
// episode within one of its own is not blamed for a dip.
void share_out_dips(std::vector<Finding>& findings) {
  for (Finding& blamed : findings) {
    if (blamed.effect != Effect::Slowed || blamed.episode.kind == RootKind::Degraded) continue;
    for (const Finding& own : findings) {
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
void discount_slight_harm(std::vector<Finding>& findings, float job_seconds) {
  float lost = 0;
  for (const Finding& finding : findings) {
    if (finding.effect != Effect::Slowed) continue;
    const bool dipped = finding.dip && finding.dip->clear();
    lost += (dipped ? finding.dip->depth : 1) * seconds_of(finding.episode);
  }
  for (Finding& finding : findings) {
    if (finding.effect == Effect::Slowed && lost < kLeastLoss * job_seconds)
      finding.effect = Effect::Slight;
  }
}

}  // namespace

std::string_view to_string(Effect effect) {
  constexpr std::array kNames{"slowed", "own", "possible", "slight", "harmless", "in_reach"};
  return kNames.at(size_t(effect));
}

std::vector<Finding> assess(const LinkGraph& graph, const JobTraffic& traffic,
                            std::vector<Episode> episodes) {
  const Assessor assessor(graph, traffic);
  std::vector<Finding> findings;
  for (Episode& episode : episodes) {
    Finding finding = assessor.assess(std::move(episode));
    if (finding.effect == Effect::InReach && !traffic.in_reach(finding.episode.root)) continue;
    findings.push_back(std::move(finding));
  }
  share_out_dips(findings);
  discount_slight_harm(findings, traffic.seen_seconds());
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(finding.effect, -harm(finding));
  });
  return findings;
}

}  // namespace perfmgr::analysis
