#include "perfmgr/analysis/episode_finder.h"

#include <algorithm>

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostRootsAtOnce = 64;
constexpr size_t kMostEpisodes = 200;
// Queues come and go on any busy link. An episode costs some port this much of its time.
constexpr float kLeastStall = 0.05F;
// A job that computes between its exchanges makes one episode, not many.
constexpr Milliseconds kLongestPause = 30s;
constexpr float kLeastShareOfVictim = 0.25F;

}  // namespace

EpisodeFinder::EpisodeFinder(const LinkGraph& graph, const Focus& focus, const JobShare* job)
    : graph_(graph),
      focus_(focus),
      job_(job),
      tracer_(graph, focus),
      positions_(graph.size() + 2 * graph.node_count(), -1),
      last_bytes_(graph.size(), kUnknown),
      earlier_bytes_(graph.size(), kUnknown) {}

void EpisodeFinder::add(const Frame& frame) {
  for (auto entry = open_.begin(); entry != open_.end();) {
    const Milliseconds pause = frame.period.since - entry->second.end();
    const bool over = pause > kLongestPause && pause >= frame.period.length();
    if (over) close(entry->second);
    entry = over ? open_.erase(entry) : std::next(entry);
  }
  const Trace& trace = tracer_.trace(frame);
  gather(frame, trace);
  choose_sightings();
  record(frame, trace);

  earlier_bytes_.swap(last_bytes_);
  for (const LinkId id : focus_.links) last_bytes_[id] = frame[id].bytes;
  ++frame_number_;
}

Sighting& EpisodeFinder::sighting_of(RootKey root) {
  if (positions_[root] < 0) {
    positions_[root] = int32_t(sightings_.size());
    sightings_.push_back({.root = root, .lead = {.blame = -1}});
  }
  return sightings_[size_t(positions_[root])];
}

void EpisodeFinder::gather(const Frame& frame, const Trace& trace) {
  for (const Sighting& sighting : sightings_) positions_[sighting.root] = -1;
  sightings_.clear();
  for (const RootLink& root : trace.roots) {
    Sighting& sighting = sighting_of(root.root);
    if (root.blame <= sighting.lead.blame) continue;
    sighting.lead = root;
    if (!job_) continue;
    sighting.job_share = job_->of(root.link);
    sighting.job_most_share = job_->at_most(root.link, frame);
  }
  for (const HeldLink& held : trace.held) {
    const bool own = job_ && job_->runs_on(held.link);
    const bool sure = own && (held.measured || job_->surely_held_at(graph_[held.link].to));
    for (const Cause& cause : held.causes) {
      if (cause.share <= 0) break;
      Sighting& sighting = sighting_of(cause.root);
      const float stall = held.stall * cause.share;
      sighting.stall += stall;
      sighting.worst_stall = std::max(sighting.worst_stall, stall);
      if (held.measured) sighting.measured_stall += stall;
      if (own) sighting.job_stall += stall;
      if (sure && cause.share > 0.5F)
        sighting.job_sure_stall = std::max(sighting.job_sure_stall, stall);
    }
  }
}

void EpisodeFinder::choose_sightings() {
  for (const Sighting& sighting : sightings_) positions_[sighting.root] = -1;
  std::erase_if(sightings_, [](const Sighting& sighting) {
    return sighting.worst_stall < kLeastStall &&
           !(sighting.lead.faulty && sighting.job_share > 0.05F);
  });
  keep_episodes_sharp();
  if (sightings_.size() > kMostRootsAtOnce) {
    // An episode that is under way is not dropped for one that is barely worse.
    const auto rank = [&](const Sighting& sighting) {
      const float weight = sighting.stall + 100 * (sighting.job_stall + sighting.job_share);
      return open_.contains(sighting.root) ? 1.5F * weight : weight;
    };
    std::ranges::nth_element(sightings_, sightings_.begin() + kMostRootsAtOnce, std::greater(),
                             rank);
    sightings_.resize(kMostRootsAtOnce);
  }
  for (size_t i = 0; i < sightings_.size(); ++i) positions_[sightings_[i].root] = int32_t(i);
}

// A link may be the root of slight queues all day. They must not blur the edges of a real episode,
// which are what ties it to a job.
void EpisodeFinder::keep_episodes_sharp() {
  constexpr float kContrast = 5;
  std::erase_if(sightings_, [&](const Sighting& sighting) {
    const auto open = open_.find(sighting.root);
    if (open == open_.end()) return false;
    const float ratio = open->second.compare(sighting);
    if (ratio > kContrast) {
      if (!open->second.is_moment()) close(open->second);
      open_.erase(open);
    }
    return ratio < 1 / kContrast;
  });
}

void EpisodeFinder::record(const Frame& frame, const Trace& trace) {
  std::vector<OpenEpisode*> episodes;
  for (const Sighting& sighting : sightings_) {
    episodes.push_back(&open_[sighting.root]);
    episodes.back()->add(graph_, frame, frame_number_, sighting, job_ ? job_->running() : 0);
  }
  for (const RootLink& root : trace.roots) {
    const int32_t position = positions_[root.root];
    if (position >= 0)
      episodes[size_t(position)]->add_root(root.link, root.blame * frame.seconds());
  }
  for (const HeldLink& held : trace.held) {
    for (const Cause& cause : held.causes) {
      if (cause.share < kLeastShareOfVictim || positions_[cause.root] < 0) continue;
      episodes[size_t(positions_[cause.root])]->add_victim(
          held, cause.share, frame, earlier_bytes_[held.link], job_ && job_->runs_on(held.link));
    }
  }
}

void EpisodeFinder::close(OpenEpisode& episode) {
  Episode closed = std::move(episode).close(graph_);
  const bool trifling = closed.stalled_seconds < kStalled * seconds_in(closed.period.length());
  if (trifling && !(job_ && closed.kind == RootKind::Degraded)) return;
  closed_.worst.push_back(std::move(closed));
  ++closed_.count;
  if (closed_.worst.size() == 2 * kMostEpisodes) trim(kMostEpisodes);
}

void EpisodeFinder::trim(size_t kept) {
  std::ranges::stable_sort(closed_.worst, std::greater(), [](const Episode& episode) {
    const bool own_fault = episode.kind == RootKind::Degraded && episode.job.share > 0.5F;
    return std::tuple(own_fault, episode.job.stalled_seconds, episode.severity());
  });
  closed_.worst.resize(std::min(closed_.worst.size(), kept));
}

Episodes EpisodeFinder::finish() && {
  for (auto& [root, episode] : open_) close(episode);
  trim(kMostEpisodes);
  return std::move(closed_);
}

}  // namespace perfmgr::analysis
