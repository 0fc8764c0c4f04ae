#include "perfmgr/analysis/verdict.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// These are parts of a job's time. Waiting that is sure to reach this is blamed, or, if the job ran
// as fast without it, at least not cleared.
constexpr float kSureLoss = 0.05F;
// A cause is cleared only if it cannot have cost this much.
constexpr float kPlainLoss = 0.08F;
constexpr size_t kFewestFrames = 3;

using Costs = std::array<Cost, kBlames>;

Costs estimate_costs(const JobTraffic& traffic, const JobWaiting& waiting) {
  Costs costs;
  for (size_t blame = 0; blame < kBlames; ++blame) {
    std::vector<JobStep> steps;
    for (size_t i = 0; i < waiting.steps().size(); ++i) {
      const Waits& waits = waiting.steps()[i].waits;
      // Waiting costs nothing while the job would have waited as long for itself or its hosts.
      float anyway = 0;
      for (size_t nearer = blame + 1; nearer < kBlames; ++nearer)
        anyway = std::max(anyway, waits[nearer].likely);
      const auto beyond = [&](float wait) { return std::max(wait - anyway, 0.0F); };
      steps.push_back(
          {float(seconds_in(traffic.frames()[i].length())),
           traffic.throughput()[i],
           {beyond(waits[blame].least), beyond(waits[blame].likely), beyond(waits[blame].most)}});
    }
    costs[blame] = estimate_cost(steps, Blame(blame) == Blame::Host ? kHostLeverage : kLeverage);
  }
  return costs;
}

// The most seconds that sharing links with others can have cost, beyond the waiting that was seen.
float cost_of_sharing(const JobTraffic& traffic, const JobWaiting& waiting) {
  std::vector<JobStep> steps;
  for (size_t i = 0; i < waiting.steps().size(); ++i) {
    steps.push_back({float(seconds_in(traffic.frames()[i].length())),
                     traffic.throughput()[i],
                     {0, 0, waiting.steps()[i].sharing}});
  }
  return estimate_cost(steps).lost.most;
}

// What one cause did to the job as a whole.
Effect overall_effect(const Cost& cost, float seconds) {
  if (cost.shown >= kLeastLoss * seconds || cost.lost.least >= kSureLoss * seconds) {
    return Effect::Slowed;
  }
  const bool open = cost.lost.most >= kPlainLoss * seconds || cost.waited >= kSureLoss * seconds;
  return open ? Effect::Possible : Effect::Slight;
}

// Gives an episode its part of each frame's loss, by how long the job waited for its root.
Impact measure_impact(Episode episode, const JobTraffic& traffic, const JobWaiting& waiting,
                      const Costs& costs) {
  Waits waited;
  Waits lost;
  Mean share;
  for (size_t i = episode.first_frame; i <= episode.last_frame; ++i) {
    const JobWaiting::Step& step = waiting.steps()[i];
    const auto root = step.roots.find(episode.key);
    if (root == step.roots.end()) continue;
    share.add(root->second.share, 1);
    for (size_t blame = 0; blame < kBlames; ++blame) {
      const Estimate wait = root->second.waits[blame];
      if (wait.most <= 0) continue;
      const auto weight = [&](const JobWaiting::Root& each) {
        return square(each.waits[blame].likely + each.waits[blame].most);
      };
      float all = 0;
      for (const auto& other : step.roots) all += weight(other.second);
      waited[blame] += wait * float(seconds_in(traffic.frames()[i].length()));
      lost[blame] += costs[blame].steps[i] * (weight(root->second) / all);
    }
  }
  const auto blame = size_t(
      std::ranges::max_element(waited, {}, [](Estimate wait) { return wait.likely + wait.most; }) -
      waited.begin());
  const auto dip = find_dip(traffic.throughput(), episode.first_frame, episode.last_frame);
  return {.episode = std::move(episode),
          .blame = Blame(blame),
          .dip = dip,
          .waited = waited[blame],
          .lost = lost[blame],
          .share = share.value()};
}

Effect effect_of(const Impact& impact, Effect overall, float job_seconds) {
  const auto seconds = float(seconds_in(impact.episode.period.length()));
  if (!known(impact.share)) return Effect::InReach;
  if (impact.blame == Blame::Own) {
    const bool seen = impact.episode.confidence > Confidence::Low;
    return seen && impact.waited.likely >= kPlainLoss * job_seconds ? Effect::Own
                                                                    : Effect::Harmless;
  }
  if (impact.lost.likely >= kLeastLoss * seconds) {
    const bool sound = (impact.dip && impact.dip->clear()) ||
                       !(impact.episode.evidence.imbalance > kMostImbalance);
    return sound ? overall : std::max(overall, Effect::Possible);
  }
  const bool open = overall != Effect::Slight &&
                    std::max(impact.lost.most, impact.waited.least) >= kLeastLoss * seconds;
  return open ? Effect::Possible : Effect::Harmless;
}

// Why the recording cannot clear the fabric, if it cannot.
std::optional<Outcome> blindness(const JobTraffic& traffic, Milliseconds running) {
  if (size_t(std::ranges::count_if(traffic.throughput(), known)) < kFewestFrames) {
    return traffic.sampled_frames() < kFewestFrames ? Outcome::TooFewSamples
                                                    : Outcome::TrafficUnseen;
  }
  if (traffic.seen_seconds() < 0.7 * seconds_in(running)) return Outcome::MostlyUnrecorded;
  if (!traffic.idle() && !(traffic.stall_visibility() >= 0.9F)) return Outcome::StallsUnseen;
  return {};
}

}  // namespace

std::string_view to_string(Effect effect) {
  constexpr std::array kNames{"slowed", "own", "possible", "slight", "harmless", "in_reach"};
  return kNames.at(size_t(effect));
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

Judgement judge(const JobTraffic& traffic, const JobWaiting& waiting, std::vector<Episode> episodes,
                Milliseconds running, bool lost_link) {
  const float seconds = traffic.seen_seconds();
  const Costs costs = estimate_costs(traffic, waiting);
  const auto overall = [&](Blame blame) { return overall_effect(costs[size_t(blame)], seconds); };
  Judgement judgement{.lost = costs[size_t(Blame::Fabric)].lost};
  const float sharing = cost_of_sharing(traffic, waiting);
  judgement.lost.most = std::min(judgement.lost.most + sharing, seconds);
  std::vector<Impact>& impacts = judgement.impacts;
  for (Episode& episode : episodes) {
    Impact impact = measure_impact(std::move(episode), traffic, waiting, costs);
    impact.effect = effect_of(impact, overall(impact.blame), seconds);
    const bool in_reach =
        traffic.in_reach(impact.episode.root) ||
        std::ranges::any_of(impact.episode.ports.worst,
                            [&](const Victim& victim) { return traffic.in_reach(victim.link); });
    if (in_reach || impact.effect != Effect::InReach) impacts.push_back(std::move(impact));
  }
  std::ranges::stable_sort(impacts, {}, [&](const Impact& impact) {
    const bool own = impact.blame == Blame::Own;
    return std::tuple(impact.effect, -costs[size_t(impact.blame)].lost.likely,
                      own ? -impact.waited.likely : -impact.lost.likely, -impact.lost.most);
  });

  const auto blind = blindness(traffic, running);
  const Effect gravest = impacts.empty() ? Effect::InReach : impacts.front().effect;
  if (gravest == Effect::Slowed && blind != Outcome::TooFewSamples &&
      blind != Outcome::TrafficUnseen) {
    judgement.outcome = impacts.front().blame == Blame::Host ? Outcome::SlowHost : Outcome::Root;
  } else if (lost_link || blind) {
    judgement.outcome = lost_link ? Outcome::OwnLinkDown : *blind;
    judgement.lost = Estimate::exactly(kUnknown);
  } else if (overall(Blame::Fabric) != Effect::Slight) {
    judgement.outcome = Outcome::Ambiguous;
    std::stable_partition(impacts.begin(), impacts.end(), [](const Impact& impact) {
      return impact.effect == Effect::Possible && impact.blame == Blame::Fabric;
    });
  } else if (sharing >= kSureLoss * seconds) {
    judgement.outcome = Outcome::SharedLink;
    judgement.shared_link = waiting.most_shared_link();
  } else if (traffic.idle()) {
    judgement.outcome = Outcome::Idle;
  } else {
    judgement.outcome = gravest == Effect::Own ? Outcome::SelfCongested : Outcome::Unhindered;
  }
  return judgement;
}

}  // namespace perfmgr::analysis
