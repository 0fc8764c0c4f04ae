#include "perfmgr/analysis/verdict.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

constexpr size_t kFewestFrames = 3;

Outcome decide(const JobTraffic& traffic, std::span<const Finding> findings, Milliseconds running,
               bool lost_link) {
  const auto first_is = [&](Effect effect) {
    return !findings.empty() && findings.front().effect == effect;
  };
  const auto frames = size_t(std::ranges::count_if(traffic.throughput(), known));
  if (first_is(Effect::Slowed) && frames >= kFewestFrames) {
    const bool by_host = findings[0].own_cable && findings[0].episode.kind == RootKind::SlowDrain;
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
  Judgement judgement{.findings = assess(graph, traffic, std::move(episodes))};
  judgement.outcome = decide(traffic, judgement.findings, running, lost_link);
  return judgement;
}

}  // namespace perfmgr::analysis
