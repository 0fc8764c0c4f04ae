#include "perfmgr/analysis/episode.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

// The links that routing could use in place of the root: those that leave its switch upwards, those
// that come down into the same switch, or the rest of its trunk.
void observe_peers(const LinkGraph& graph, const Frame& frame, LinkId root,
                   RootEvidence& evidence) {
  const Link& link = graph[root];
  if (link.from_host || link.to_host) return;
  const bool down = link.heading == Heading::Down;
  const LinkId rising = down ? link.reverse : root;
  float total = 0;
  float count = 0;
  for (const LinkId id : graph.leaving(graph[rising].from)) {
    if (id == rising || graph[id].heading != graph[rising].heading) continue;
    if (link.heading == Heading::Across && graph[id].to != link.to) continue;
    const float utilisation = frame[down ? graph[id].reverse : id].utilisation;
    if (!graph[id].up) {
      ++evidence.peers_down;
    } else if (known(utilisation)) {
      total += utilisation;
      ++count;
    }
  }
  if (count > 0) evidence.peer_utilisation = total / count;
}

float imbalance(const LinkGraph& graph, const Frame& frame, NodeId node) {
  float in = 0;
  float out = 0;
  bool active = false;
  for (const LinkId id : graph.leaving(node)) {
    if (!graph[id].up) continue;
    in += frame[graph[id].reverse].bytes;
    out += frame[id].bytes;
    active |= frame[id].active() || frame[graph[id].reverse].active();
  }
  // Management packets start and end at switches, so on an idle one they never add up.
  return active && in + out > 0 ? std::abs(in - out) / std::max(in, out) : 0;
}

float unseen(const LinkGraph& graph, const Frame& frame, NodeId node) {
  float missing = 0;
  float count = 0;
  for (const LinkId id : graph.leaving(node)) {
    count += graph[id].up;
    missing += graph[id].up && !known(frame[id].stall);
  }
  return count > 0 ? missing / count : 0;
}

}  // namespace

std::string_view to_string(RootKind kind) {
  constexpr std::array<std::string_view, kRootKinds> kNames{
      "incast", "slow_drain", "overloaded_link", "uneven_link", "degraded_link", "unexplained"};
  return kNames.at(size_t(kind));
}

std::string_view to_string(Confidence confidence) {
  constexpr std::array kNames{"low", "medium", "high"};
  return kNames.at(size_t(confidence));
}

RootEvidence observe_root(const LinkGraph& graph, const Frame& frame, LinkId root) {
  const Link& link = graph[root];
  RootEvidence evidence{.utilisation = frame[root].utilisation,
                        .stall = frame[root].stall,
                        .errors = frame[root].errors,
                        .imbalance = imbalance(graph, frame, link.from_host ? link.to : link.from),
                        .unseen_beyond = link.to_host ? 0 : unseen(graph, frame, link.to)};
  observe_peers(graph, frame, root, evidence);
  return evidence;
}

RootKind classify(const Link& link, const Load& load, const RootEvidence& evidence, bool faulty) {
  if (faulty) return RootKind::Degraded;
  // Even a sound adapter takes a little less than its link can bring.
  const bool starved = load.stalled() && load.stall > 0.2F * load.busy();
  if (link.to_host) return starved ? RootKind::SlowDrain : RootKind::Incast;
  if (link.from_host || (load.stalled() && !load.full())) return RootKind::Unexplained;
  return evidence.peer_utilisation < 0.7F * load.utilisation ? RootKind::Uneven
                                                             : RootKind::Overloaded;
}

Confidence judge_confidence(const Episode& episode) {
  const RootEvidence& evidence = episode.evidence;
  if (episode.kind == RootKind::Unexplained || evidence.imbalance > kMostImbalance)
    return Confidence::Low;
  const bool backlog = evidence.busy() >= kBacklog;
  const bool tree = std::ranges::any_of(episode.ports.worst, [&](const Victim& victim) {
    return victim.measured && victim.link != episode.root &&
           victim.stalled_seconds >= 0.1 * seconds_in(episode.period.length());
  });
  if (tree && (backlog || episode.kind == RootKind::Degraded)) return Confidence::High;
  if (episode.kind == RootKind::Degraded) {
    // Many cables count errors at no cost, and slight stalls near one need not be its doing.
    const bool costly = episode.stalled_seconds >= 0.1 * seconds_in(episode.period.length());
    return costly || episode.rate != episode.expected_rate ? Confidence::Medium : Confidence::Low;
  }
  const bool stands_out = episode.kind != RootKind::Overloaded && (tree || evidence.stall >= 0.1F);
  return backlog || stands_out ? Confidence::Medium : Confidence::Low;
}

}  // namespace perfmgr::analysis
