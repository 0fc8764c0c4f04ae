#include "perfmgr/analysis/verdict_text.h"

#include <algorithm>

#include "base/units.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::analysis {
namespace {

using reports::count_of;
using reports::period_text;

std::string timing(const Impact& impact) {
  const auto& dip = impact.dip;
  if (!dip) return "There is no better stretch of the job to compare with.";
  if (dip->clear()) {
    const double explained = 2 * impact.lost.likely / seconds_in(impact.episode.period.length());
    const bool adds_up = impact.blame == Blame::Own || dip->depth <= explained;
    return fmt::format("The job's throughput was {} lower during it than just outside it{}.",
                       percent(dip->depth),
                       adds_up ? "" : ", which is more than that waiting explains");
  }
  return dip->suggestive()
             ? "The job's throughput was lower during it, but swings too much for that to count."
             : "The job's throughput did not fall when it began, or rise when it ended.";
}

std::string waiting(const Impact& impact) {
  const double seconds = seconds_in(impact.episode.period.length());
  const std::string likely = percent(std::min(impact.waited.likely / seconds, 1.0));
  const std::string most = percent(std::min(impact.waited.most / seconds, 1.0));
  return fmt::format("On its worst link, the job's traffic waited for {} of that time.",
                     likely == most ? "an estimated " + most : likely + " to " + most);
}

std::string sharing(const Impact& impact) {
  if (impact.blame == Blame::Host) return "The link is one of the job's own.";
  if (impact.share < 0.05F) {
    return impact.blame == Blame::Own
               ? "The link leads out of the job, but the job's own hosts were the senders."
               : "The traffic on that link was not the job's.";
  }
  if (impact.share < 0.95F) {
    return fmt::format("An estimated {} of the traffic on that link came from outside the job.",
                       percent(1 - impact.share));
  }
  return impact.blame == Blame::Fabric && impact.episode.kind == RootKind::Incast
             ? "The link is one of the job's own, but the job received more than it sent, so the "
               "senders were outside it."
             : "The traffic on that link was the job's own.";
}

// "2m 10s (18% of its time)"
std::string time_lost(const JobAnalysis& result, float seconds) {
  return fmt::format("{} ({} of its time)",
                     format_duration(std::chrono::seconds(std::lround(seconds))),
                     percent(seconds / result.traffic().seen_seconds()));
}

std::string cost(const JobAnalysis& result) {
  const Estimate lost = result.judgement().lost;
  if (verdict_of(result.judgement().outcome) == Verdict::CannotTell) {
    return fmt::format("The fabric may have cost the job up to {}.", time_lost(result, lost.most));
  }
  return fmt::format("The fabric cost the job an estimated {}.", time_lost(result, lost.likely));
}

VerdictText about_episode(const JobAnalysis& result,
                          fmt::format_string<std::string, std::string> headline) {
  const Impact& impact = result.judgement().impacts.front();
  const Episode& episode = impact.episode;
  const Wording& wording = result.wording();
  const std::string cause = wording.cause(episode);
  const std::string opening =
      cause.starts_with("it ") ? "That link " + cause.substr(3) : "On that link, " + cause;
  VerdictText text{fmt::format(headline, wording.link(episode.root), period_text(episode.period)),
                   {opening + ". " + explain_effect(impact), wording.advice(episode)}};
  const auto alike = std::ranges::count(result.judgement().impacts, impact.effect, &Impact::effect);
  if (alike > 1) {
    text.paragraphs[0] +=
        fmt::format(" The same holds for {}.", count_of(uint64_t(alike - 1), "lesser episode"));
  }
  return text;
}

VerdictText undecided(const JobAnalysis& result) {
  const auto& impacts = result.judgement().impacts;
  VerdictText text{"The data cannot tell: the job may have been held up in many places.",
                   {"Links on its paths were stalled, but no one root stands out."}};
  if (!impacts.empty() && impacts.front().effect == Effect::Possible) {
    text = about_episode(result,
                         "The data cannot tell: the job may have been held up at {}, from {}.");
  }
  text.paragraphs.back() += " To settle it, `compare` this run with a good one.";
  return text;
}

std::string dead_rails_text(const JobAnalysis& result) {
  constexpr size_t kMostNamed = 4;
  const std::vector<DeadRail>& rails = result.dead_rails();
  std::string text = "A host had a dead rail, so the job had less bandwidth there, or none.";
  for (size_t i = 0; i < std::min(rails.size(), kMostNamed); ++i) {
    text += " " + describe(rails[i], result.names(), result.run().period);
  }
  if (rails.size() <= kMostNamed) return text;
  return fmt::format("{} So were {} more.", text, rails.size() - kMostNamed);
}

// The switch that took one of the job's own links with it.
std::optional<Guid> lost_switch(const JobAnalysis& result) {
  for (const DeadRail& rail : result.dead_rails()) {
    // A cable that was not moved to a new switch still points at the old one.
    const auto name = result.names().find(rail.far_end.node);
    const bool replaced = name != result.names().end() && name->second.replaced_by;
    if (rail.switch_gone && !replaced) return rail.far_end.node;
  }
  if (!result.lost_link()) return {};
  // One that was back before the job's end has left only its events.
  const LinkId id = *result.graph().find(*result.lost_link()->subject);
  const Link& link = result.graph()[id];
  const Guid leaf = (link.to_host ? link : result.graph()[link.reverse]).port.node;
  const bool gone = std::ranges::any_of(result.events(), [&](const Event& event) {
    return event.kind == EventKind::NodeGone && event.subject->node == leaf;
  });
  return gone ? std::optional(leaf) : std::nullopt;
}

VerdictText about_lost_link(const JobAnalysis& result) {
  if (const auto leaf = lost_switch(result)) {
    return {fmt::format("The switch {} was the cause: it was gone during the job.",
                        name_of(result.names(), *leaf)),
            {fmt::format("The job's hosts lost their links to it. Check the power, log and uplinks "
                         "of {} before their cables.",
                         name_with_place(result.names(), {*leaf, 0}))}};
  }
  if (!result.lost_link()) {
    return {fmt::format("The rail {} was the cause: it was down during the job.",
                        name_of(result.names(), result.dead_rails().front().port))};
  }
  const Event& event = *result.lost_link();
  return {fmt::format("The link {} was the cause: it went down at {}.",
                      result.wording().link(*result.graph().find(*event.subject)),
                      format_local(event.time)),
          {"It is the link of one of the job's own adapters, and was in use. A host that crashes "
           "or restarts takes its link down too, so check the host's log as well as " +
           result.wording().cable(*result.graph().find(*event.subject)) + "."}};
}

VerdictText unhindered(const JobAnalysis& result) {
  const auto& impacts = result.judgement().impacts;
  std::string text = "No stall, slow link or error on the links that the job can use held it up.";
  if (!impacts.empty() && impacts.front().effect == Effect::Slight) {
    text = "Congestion or errors did slow the job, as shown below, but very little.";
  } else if (!impacts.empty() && impacts.front().effect == Effect::Possible) {
    text =
        "One of the job's own hosts took data slowly, as shown below, and may have cost it time.";
  } else if (!impacts.empty()) {
    text = fmt::format(
        "The links that the job can use had {} of congestion or errors, but none kept its "
        "traffic waiting for long enough to matter.",
        count_of(impacts.size(), "episode"));
  }
  return {"The fabric was not the cause.",
          {text + " Look at the hosts, the file system and the application."}};
}

VerdictText unrecorded(const JobAnalysis& result) {
  if (result.frames().health_mode_only()) {
    return {"The data cannot tell: this time was recorded in health mode.",
            {"Health mode keeps errors and link events, shown below, but no traffic or stalls. "
             "Record in profile mode to be able to explain jobs."}};
  }
  const auto frames = uint64_t(std::ranges::count_if(result.traffic().throughput(), known));
  return {fmt::format("The data cannot tell: the job's ports have {} from {}.",
                      frames ? "only " + count_of(frames, "usable sample") : "no usable samples",
                      period_text(result.run().period)),
          {"It takes three samples without a gap. `status` shows what the recording covers; for "
           "jobs this short, record with a shorter interval."}};
}

}  // namespace

std::string explain_effect(const Impact& impact) {
  if (impact.effect == Effect::InReach) {
    return "The job can use this link, but its traffic was not seen to wait for it.";
  }
  if (impact.episode.evidence.imbalance > kMostImbalance) {
    return "The counts at its switch do not add up, so its effect on the job cannot be judged.";
  }
  return fmt::format("{} {} {}", sharing(impact), waiting(impact), timing(impact));
}

namespace {

VerdictText explain_outcome(const JobAnalysis& result) {
  const JobTraffic& traffic = result.traffic();
  switch (result.judgement().outcome) {
    case Outcome::Root:
      return about_episode(result, "The link {} was the cause, from {}.");
    case Outcome::OwnLinkDown:
      return about_lost_link(result);
    case Outcome::SelfCongested:
      return about_episode(result, "The job congested itself, at {}, from {}.");
    case Outcome::SlowHost:
      return about_episode(
          result, "The fabric was not the cause: one of the job's hosts was, at {}, from {}.");
    case Outcome::Unhindered:
      return unhindered(result);
    case Outcome::Idle:
      return {"The fabric was not the cause: the job hardly used it.",
              {"None of its ports carried more than a trickle, and none was stalled. If it should "
               "have, check the hosts and the period, and that it did not fall back to Ethernet."}};
    case Outcome::Ambiguous:
      return undecided(result);
    case Outcome::SharedLink:
      return {fmt::format("The data cannot tell: the job shared the link {} with other traffic.",
                          result.wording().link(*result.judgement().shared_link)),
              {"Both kept that link busy, and bursts that meet there wait in buffers, where no "
               "counter shows it. To settle it, `compare` this run with a good one."}};
    case Outcome::Unconnected:
      return {
          "The data cannot tell: the job hardly used the fabric, and may not have been able to."};
    case Outcome::TooFewSamples:
      return unrecorded(result);
    case Outcome::TrafficUnseen:
      return {"The data cannot tell: the traffic of most of the job's ports is unknown.",
              {"Their data counters are stuck or were being cleared, or they belong to another "
               "shard. `events` shows which counters stuck or were cleared."}};
    case Outcome::MostlyUnrecorded:
      return {fmt::format("The data cannot tell: only {} of the job's time was recorded.",
                          percent(traffic.seen_seconds() / seconds_in(result.time_running()))),
              {"Nothing in that part shows the fabric slowing it. `events` shows why the rest is "
               "missing."}};
    case Outcome::StallsUnseen:
      break;
  }
  return {fmt::format("The data cannot tell: stalls are unknown on {} of the job's switch ports.",
                      percent(1 - or_zero(traffic.stall_visibility()))),
          {"Their PortXmitWait is stuck or missing, their rate is not known, or they belong to "
           "another shard. Nothing that "
           "was measured shows the fabric slowing the job."}};
}

}  // namespace

VerdictText explain_verdict(const JobAnalysis& result) {
  VerdictText text = explain_outcome(result);
  text.verdict = verdict_of(result.judgement().outcome);
  const Estimate lost = result.judgement().lost;
  const float slight = 0.01F * result.traffic().seen_seconds();
  const bool matters = (text.verdict == Verdict::CannotTell ? lost.most : lost.likely) > slight;
  if (matters) text.paragraphs[0].insert(0, cost(result) + " ");
  if (!result.dead_rails().empty()) text.paragraphs.push_back(dead_rails_text(result));
  constexpr size_t kMostTroubles = 3;
  const std::span troubles = result.manager_troubles();
  for (const ManagerTrouble& trouble : troubles.first(std::min(troubles.size(), kMostTroubles))) {
    text.paragraphs.push_back(trouble.text);
  }
  return text;
}

}  // namespace perfmgr::analysis
