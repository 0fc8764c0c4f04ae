#include "perfmgr/analysis/episode_finder.h"

#include <algorithm>

#include "base/periods.h"

namespace perfmgr::analysis {
namespace {

constexpr std::array kEvidence{&RootEvidence::utilisation,      &RootEvidence::stall,
                               &RootEvidence::peer_utilisation, &RootEvidence::peers_down,
                               &RootEvidence::errors,           &RootEvidence::imbalance,
                               &RootEvidence::unseen_beyond};

using namespace std::chrono_literals;

constexpr size_t kMostRootsAtOnce = 64;
constexpr size_t kMostEpisodes = 200;
// Queues come and go on any busy link. An episode costs some port this much of its time.
constexpr float kLeastStall = 0.05F;
// A job that computes between its exchanges makes one episode, not many.
constexpr Milliseconds kLongestPause = 30s;
constexpr float kLeastShareOfVictim = 0.25F;

}  // namespace

void OpenEpisode::add(const LinkGraph& graph, const Frame& frame, uint32_t frame_number,
                      const RootStall& root_stall) {
  if (heaviest_ < 0) {
    episode_.extent.since = frame.period.since;
    episode_.first_frame = frame_number;
    episode_.key = root_stall.root;
  }
  episode_.extent.until = frame.period.until;
  episode_.last_frame = frame_number;

  const float seconds = frame.seconds();
  whole_seconds_ += root_stall.stall * seconds;
  episode_.stalled_seconds += root_stall.stall * counted_seconds(frame);
  episode_.measured_seconds += root_stall.measured_stall * counted_seconds(frame);
  episode_.interest += root_stall.interest * seconds;

  // A faulty link counts towards the episode's kind even if it stalls no port.
  const float weight = (root_stall.stall + 1e-3F) * seconds;
  const LinkId lead = root_stall.lead.link;
  const RootEvidence evidence = observe_root(graph, frame, lead);
  for (size_t i = 0; i < kEvidence.size(); ++i) evidence_[i].add(evidence.*kEvidence[i], weight);
  votes_[size_t(classify(graph[lead], frame[lead], evidence, root_stall.lead.faulty))] += weight;
  if (root_stall.worst_stall > heaviest_) {
    heaviest_ = root_stall.worst_stall;
    episode_.rate = graph[lead].rate;
    episode_.expected_rate = graph[lead].expected;
  }
}

float OpenEpisode::compare(const RootStall& root_stall) const {
  constexpr float kSlight = 0.02F;
  return (root_stall.worst_stall + kSlight) / (heaviest_ + kSlight);
}

float OpenEpisode::counted_seconds(const Frame& frame) const {
  if (!frame.period.overlaps(counted_)) return 0;
  return float(seconds_in(overlap(frame.period, counted_).length()));
}

void OpenEpisode::add_root(const RootLink& root, const Frame& frame, const RecentTraffic& recent) {
  blame_[root.link] += root.blame * frame.seconds();
  victims_.add_root(root.link, frame, age(), recent);
}

void OpenEpisode::add_victim(const HeldLink& held, float share, const Frame& frame,
                             const RecentTraffic& recent) {
  victims_.add(held, share, frame, counted_seconds(frame), age(), recent);
}

bool OpenEpisode::is_trifling() const {
  return whole_seconds_ < kStalled * seconds_in(episode_.extent.length()) && episode_.interest <= 0;
}

Episode OpenEpisode::close(const LinkGraph& graph, const LinkStates& states, const Paths* paths,
                           const RecentTraffic& recent) && {
  episode_.period = overlap(episode_.extent, counted_);
  episode_.kind = RootKind(std::ranges::max_element(votes_) - votes_.begin());
  for (size_t i = 0; i < kEvidence.size(); ++i) {
    episode_.evidence.*kEvidence[i] = evidence_[i].value();
  }
  name_roots();
  victims_.sort_into(episode_, graph, states, paths, recent);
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

EpisodeFinder::EpisodeFinder(const LinkGraph& graph, const Subgraph& subgraph, Interest interest,
                             const Paths* paths)
    : graph_(graph),
      subgraph_(subgraph),
      interest_(std::move(interest)),
      paths_(paths),
      tracer_(graph, subgraph, paths),
      positions_(graph.size() + 2 * graph.node_count(), -1) {}

void EpisodeFinder::add(const Frame& frame) {
  recent_.add(subgraph_, frame);
  for (auto entry = open_.begin(); entry != open_.end();) {
    const Milliseconds pause = frame.period.since - entry->second.end();
    const bool over = pause > kLongestPause && pause >= frame.period.length();
    if (over) close(entry->second);
    entry = over ? open_.erase(entry) : std::next(entry);
  }
  const Trace& trace = tracer_.trace(frame);
  gather(frame, trace);
  choose_root_stalls();
  record(frame, trace);
  ++frame_number_;
}

RootStall& EpisodeFinder::root_stall_of(RootKey root) {
  if (positions_[root] < 0) {
    positions_[root] = int32_t(root_stalls_.size());
    root_stalls_.push_back({.root = root, .lead = {.blame = -1}});
  }
  return root_stalls_[size_t(positions_[root])];
}

void EpisodeFinder::gather(const Frame& frame, const Trace& trace) {
  for (const RootStall& root_stall : root_stalls_) positions_[root_stall.root] = -1;
  root_stalls_.clear();
  for (const RootLink& root : trace.roots) {
    RootStall& root_stall = root_stall_of(root.root);
    if (root.blame <= root_stall.lead.blame) continue;
    root_stall.lead = root;
  }
  for (const HeldLink& held : trace.held) {
    for (const Cause& cause : held.causes) {
      if (cause.share <= 0) break;
      RootStall& root_stall = root_stall_of(cause.root);
      const float stall = held.stall * cause.share;
      root_stall.stall += stall;
      root_stall.worst_stall = std::max(root_stall.worst_stall, stall);
      if (held.measured) root_stall.measured_stall += stall;
    }
  }
  if (!interest_) return;
  for (const auto& [root, interest] : interest_(frame, trace)) {
    root_stall_of(root).interest = interest;
  }
}

void EpisodeFinder::choose_root_stalls() {
  for (const RootStall& root_stall : root_stalls_) positions_[root_stall.root] = -1;
  std::erase_if(root_stalls_, [](const RootStall& root_stall) {
    return std::max(root_stall.worst_stall, root_stall.interest) < kLeastStall &&
           !(root_stall.lead.faulty && root_stall.interest > 0);
  });
  keep_episodes_sharp();
  if (root_stalls_.size() > kMostRootsAtOnce) {
    // An episode that is under way is not dropped for one that is barely worse.
    const auto rank = [&](const RootStall& root_stall) {
      const float weight = root_stall.stall + 1000 * root_stall.interest;
      return open_.contains(root_stall.root) ? 1.5F * weight : weight;
    };
    std::ranges::nth_element(root_stalls_, root_stalls_.begin() + kMostRootsAtOnce, std::greater(),
                             rank);
    root_stalls_.resize(kMostRootsAtOnce);
  }
  for (size_t i = 0; i < root_stalls_.size(); ++i) positions_[root_stalls_[i].root] = int32_t(i);
}

// A link may be the root of slight queues all day. They must not blur the edges of a real episode,
// which are what ties it to a job.
void EpisodeFinder::keep_episodes_sharp() {
  constexpr float kContrast = 5;
  std::erase_if(root_stalls_, [&](const RootStall& root_stall) {
    const auto open = open_.find(root_stall.root);
    if (open == open_.end()) return false;
    const float ratio = open->second.compare(root_stall);
    if (ratio > kContrast) {
      if (!open->second.is_moment()) close(open->second);
      open_.erase(open);
    }
    return ratio < 1 / kContrast;
  });
}

void EpisodeFinder::record(const Frame& frame, const Trace& trace) {
  std::vector<OpenEpisode*> episodes;
  for (const RootStall& root_stall : root_stalls_) {
    episodes.push_back(&open_.try_emplace(root_stall.root, counted_).first->second);
    episodes.back()->add(graph_, frame, frame_number_, root_stall);
  }
  for (const RootLink& root : trace.roots) {
    const int32_t position = positions_[root.root];
    if (position >= 0) episodes[size_t(position)]->add_root(root, frame, recent_);
  }
  for (const HeldLink& held : trace.held) {
    for (const Cause& cause : held.causes) {
      if (cause.share < kLeastShareOfVictim || positions_[cause.root] < 0) continue;
      episodes[size_t(positions_[cause.root])]->add_victim(held, cause.share, frame, recent_);
    }
  }
}

void EpisodeFinder::close(OpenEpisode& episode) {
  if (episode.is_trifling()) return;
  closed_.worst.push_back(std::move(episode).close(graph_, tracer_.states(), paths_, recent_));
  ++closed_.count;
  if (closed_.worst.size() == 2 * kMostEpisodes) trim(kMostEpisodes);
}

void EpisodeFinder::trim(size_t kept) {
  std::ranges::stable_sort(closed_.worst, std::greater(), [](const Episode& episode) {
    return std::pair(episode.interest, episode.severity());
  });
  closed_.worst.resize(std::min(closed_.worst.size(), kept));
}

Episodes EpisodeFinder::finish() && {
  for (auto& [root, episode] : open_) close(episode);
  trim(kMostEpisodes);
  return std::move(closed_);
}

}  // namespace perfmgr::analysis
