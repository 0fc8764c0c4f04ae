#include "perfmgr/analysis/open_episode.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostListed = 64;

constexpr std::array kEvidence{&RootEvidence::utilisation,      &RootEvidence::stall,
                               &RootEvidence::peer_utilisation, &RootEvidence::peers_down,
                               &RootEvidence::errors,           &RootEvidence::imbalance,
                               &RootEvidence::unseen_beyond};

void list(Victims& victims, const Victim& victim) {
  if (victims.count++ < kMostListed) victims.worst.push_back(victim);
}

}  // namespace

void OpenEpisode::add(const LinkGraph& graph, const Frame& frame, uint32_t frame_number,
                      const Sighting& sighting, size_t job_ports) {
  if (heaviest_ < 0) {
    episode_.period.since = frame.period.since;
    episode_.first_frame = frame_number;
  }
  episode_.period.until = frame.period.until;
  episode_.last_frame = frame_number;

  const float seconds = frame.seconds();
  episode_.stalled_seconds += sighting.stall * seconds;
  episode_.measured_seconds += sighting.measured_stall * seconds;
  if (job_ports > 0) {
    episode_.job.stalled_seconds += sighting.job_stall * seconds / float(job_ports);
    episode_.job.sure_seconds += sighting.job_sure_stall * seconds;
  }

  // A faulty link that stalls nobody still has a say.
  const float weight = (sighting.stall + 1e-3F) * seconds;
  const LinkId lead = sighting.lead.link;
  const RootEvidence evidence = observe_root(graph, frame, lead);
  for (size_t i = 0; i < kEvidence.size(); ++i) evidence_[i].add(evidence.*kEvidence[i], weight);
  job_share_.add(sighting.job_share, weight);
  job_most_share_.add(sighting.job_most_share, weight);
  votes_[size_t(classify(graph[lead], frame[lead], evidence, sighting.lead.faulty))] += weight;
  if (sighting.worst_stall > heaviest_) {
    heaviest_ = sighting.worst_stall;
    episode_.rate = graph[lead].rate;
    episode_.expected_rate = graph[lead].expected;
  }
}

float OpenEpisode::compare(const Sighting& sighting) const {
  constexpr float kSlight = 0.02F;
  return (sighting.worst_stall + kSlight) / (heaviest_ + kSlight);
}

void OpenEpisode::add_victim(const HeldLink& held, float share, const Frame& frame,
                             float bytes_before, bool in_job) {
  const auto [entry, added] = members_.try_emplace(held.link);
  Member& member = entry->second;
  if (added) {
    member.victim = {.link = held.link,
                     .from_start = episode_.last_frame - episode_.first_frame < 2,
                     .bytes_before = bytes_before};
  }
  member.victim.stalled_seconds += held.stall * share * frame.seconds();
  member.victim.measured &= held.measured;
  member.bytes.add(frame[held.link].bytes, frame.seconds());
  member.in_job |= in_job;
}

Episode OpenEpisode::close(const LinkGraph& graph) && {
  episode_.kind = RootKind(std::ranges::max_element(votes_) - votes_.begin());
  for (size_t i = 0; i < kEvidence.size(); ++i) {
    episode_.evidence.*kEvidence[i] = evidence_[i].value();
  }
  episode_.job.share = job_share_.value();
  episode_.job.most_share = job_most_share_.value();
  name_roots();
  sort_victims(graph);
  episode_.confidence = judge_confidence(episode_);
  return std::move(episode_);
}

void OpenEpisode::name_roots() {
  const auto [lead, most] =
      *std::ranges::max_element(blame_, {}, [](const auto& entry) { return entry.second; });
  episode_.root = lead;
  if (episode_.kind != RootKind::Overloaded && episode_.kind != RootKind::Uneven) return;
  for (const auto& [link, blame] : blame_) {
    if (link != lead && blame > most / 4) episode_.fellow_roots.push_back(link);
  }
}

void OpenEpisode::sort_victims(const LinkGraph& graph) {
  std::vector<const Member*> sorted;
  for (auto& [link, member] : members_) {
    member.victim.bytes_during = member.bytes.value();
    sorted.push_back(&member);
    episode_.senders_rose |= graph[link].from_host && member.victim.sent_more();
  }
  std::ranges::sort(sorted, {}, [](const Member* member) {
    return std::pair(-member->victim.stalled_seconds, member->victim.link);
  });
  Exposure& job = episode_.job;
  for (const Member* member : sorted) {
    const Victim& victim = member->victim;
    list(episode_.ports, victim);
    if (!graph[victim.link].from_host) continue;
    if (victim.sent_more() || !episode_.senders_rose) list(episode_.senders, victim);
    if (victim.sent_less() || (victim.measured && !victim.sent_more()))
      list(episode_.slowed, victim);

    if (member->in_job && job.ports.size() < kMostListed) job.ports.push_back(victim.link);
  }
}

}  // namespace perfmgr::analysis
