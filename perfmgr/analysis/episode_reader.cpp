#include "perfmgr/analysis/episode_reader.h"

#include <algorithm>

#include "base/periods.h"
#include "storage/reader.h"
#include "storage/routing.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

// How far an episode is followed out of the period. One that goes on beyond that is a lasting
// condition, whose victims change over time, and is taken as the period has it.
constexpr Milliseconds kLeastReach = 3h;
constexpr int kStepsBefore = 8;
constexpr int kStepsAfter = 4;
constexpr int kSamplesToPlan = 60;  // of each port, roughly: rollups lag behind the newest samples
constexpr int kMostReadings = 12;   // of one episode

// The part of the fabric that can have to do with a root, grown from it a tier at a time, so that
// the rest is never read.
class Surroundings {
 public:
  Surroundings(storage::Reader& reader, const LinkGraph& graph, Period period)
      : reader_(reader),
        graph_(graph),
        period_(period),
        chosen_(graph.size()),
        troubled_(graph.size()),
        followed_(graph.node_count()) {}

  // Sets the means of the links that it read.
  Subgraph grow(const Episode& episode, Frame& means) {
    const LinkId root = episode.root;
    const Link& link = graph_[root];
    if (!link.from_host) follow_upstream(root);
    if (!link.to_host) follow(link.to, link.heading == Heading::Down ? kAll : kItself);
    // A full link may prove to be the way to one host.
    if (episode.kind == RootKind::Overloaded || episode.kind == RootKind::Uneven)
      follow(link.to, kOnward);
    while (!waiting_.empty()) {
      const auto tier = std::exchange(waiting_, {});
      read(tier, means);
      for (const auto& [node, ways] : tier) {
        for (const LinkId out : graph_.leaving(node)) {
          if (graph_[out].to_host) continue;
          const LinkId in = graph_[out].reverse;
          const int needs = graph_[in].heading == Heading::Down ? kFromAbove : kFromBelow;
          if (troubled_[in] && (ways & needs)) follow_upstream(in);
          const bool heavy = means[out].peak >= kFull && means[out].bytes > means[root].bytes / 2;
          if (heavy && (ways & kOnward)) follow(graph_[out].to, kOnward);
        }
      }
    }
    return {graph_, chosen_};
  }

 private:
  // Which of a switch's links are followed.
  static constexpr int kFromBelow = 1;
  static constexpr int kFromAbove = 2;
  static constexpr int kAll = kFromBelow | kFromAbove;
  static constexpr int kOnward = 4;
  static constexpr int kItself = 8;  // none, but they are read

  void follow_upstream(LinkId id) {
    follow(graph_[id].from, graph_[id].heading == Heading::Up ? kFromBelow : kAll);
  }

  void follow(NodeId node, int ways) {
    if (const int fresh = ways & ~followed_[node]) waiting_.emplace_back(node, fresh);
    followed_[node] |= ways;
  }

  void read(std::span<const std::pair<NodeId, int>> tier, Frame& means) {
    std::vector<bool> fresh(graph_.size());
    for (const auto& [node, ways] : tier) {
      for (const LinkId id : graph_.leaving(node)) {
        if (chosen_[id]) continue;
        for (const LinkId way : {id, graph_[id].reverse}) chosen_[way] = fresh[way] = true;
      }
    }
    const Subgraph part(graph_, fresh);
    const auto totals = reader_.totals({part.ends, period_, kFrameCounters}).ports;
    measure(graph_, part, period_, totals, means);
    for (size_t end = 0; end < totals.size(); ++end) {
      const LinkId cable = part.cables[end / 2];
      const LinkId id = end % 2 ? graph_[cable].reverse : cable;
      const double ticks = totals[end].peak_rate(Counter::XmitWait).value_or(0);
      troubled_[id] = graph_[id].scale.stalled_seconds(ticks) >= kStalled ||
                      means[id].peak >= kFull || (means[id].active() && !known(means[id].stall));
    }
  }

  storage::Reader& reader_;
  const LinkGraph& graph_;
  Period period_;
  std::vector<bool> chosen_;
  std::vector<bool> troubled_;
  std::vector<int> followed_;
  std::vector<std::pair<NodeId, int>> waiting_;
};

struct Candidate {
  ExaminedEpisode found;
  Period bounds;  // of its windows
  Milliseconds step;
  Milliseconds least_step{};
  int readings = 0;
  bool settled = false;

  const Episode& episode() const { return found.episode; }
};

bool has_victim(const Episode& episode, LinkId link) {
  return std::ranges::find(episode.ports.worst, link, &Victim::link) != episode.ports.worst.end();
}

bool same_root_and_time(const Episode& one, const Episode& other) {
  return one.key == other.key && one.extent.overlaps(other.extent);
}

// Those that are the episode or parts of it or, if the root has moved, that have its worst victim.
std::vector<Episode> matches(const Episode& episode, std::vector<Episode> found) {
  const auto same = [&](const Episode& other) { return same_root_and_time(episode, other); };
  const bool moved = std::ranges::none_of(found, same) && !episode.ports.worst.empty();
  std::erase_if(found, [&](const Episode& other) {
    if (!moved) return !same(other);
    return !other.extent.overlaps(episode.extent) ||
           !has_victim(other, episode.ports.worst.front().link);
  });
  if (moved && !found.empty()) found.resize(1);
  return found;
}

class Examiner {
 public:
  Examiner(history::Source& source, FrameReader& frames)
      : source_(source),
        links_(frames.links()),
        asked_(frames.period()),
        usual_interval_(frames.interval()) {
    const Milliseconds reach = std::max(kLeastReach, asked_.length());
    reach_ = {asked_.since - reach, asked_.until + reach};
    links_.widen(reach_);
    table_times_ = frames.reroutes(reach_);
  }

  Period reach() const { return reach_; }
  double samples_read() const { return samples_read_; }

  // What takes the candidate's place.
  std::vector<Candidate> examine(Candidate candidate) {
    const Episode& episode = candidate.episode();
    const Window window = plan(candidate);
    const Paths& paths = paths_for(episode.extent, window.means);
    EpisodeFinder finder(links_.graph(), window.subgraph, {}, &paths);
    finder.count_only(asked_);
    Frame frame;
    links_.read(window.subgraph, {window.period, window.step}, frame,
                [&](const Frame& next) { finder.add(next); });

    std::vector<Candidate> results;
    for (Episode& match : matches(episode, std::move(finder).finish().worst)) {
      Candidate next{
          {std::move(match), paths.mode()}, candidate.bounds, window.step, candidate.least_step};
      next.readings = candidate.readings + 1;
      if (next.readings < kMostReadings) widen(next, window.period);
      next.settled =
          (next.episode().extent == episode.extent && next.episode().root == episode.root &&
           next.bounds == candidate.bounds && next.step == candidate.step) ||
          next.readings == kMostReadings;
      if (next.settled && window.due_step > window.step && next.readings < kMostReadings) {
        next.least_step = window.due_step;
        next.settled = false;
      }
      results.push_back(std::move(next));
    }
    // Stalls that were measured stay on record. What was only inferred from means is withdrawn if
    // finer steps do not bear it out.
    candidate.settled = true;
    const bool withdrawn = episode.measured_seconds <= 0 && window.step < candidate.step;
    if (results.empty() && !withdrawn) return {std::move(candidate)};
    std::erase_if(results,
                  [](const Candidate& next) { return next.episode().stalled_seconds <= 0; });
    return results;
  }

 private:
  struct Window {
    Period period;
    Milliseconds step;
    Milliseconds due_step;  // if the episode proves as long as it seems
    Subgraph subgraph;
    Frame means;  // over the episode, or the rollups that hold it
  };

  Window plan(const Candidate& candidate) {
    const Episode& episode = candidate.episode();
    const LinkGraph& graph = links_.graph();
    const Period extent = episode.extent;
    Resolution resolution = resolution_of(source_, extent);
    if (resolution.interval <= 0ms) resolution.interval = usual_interval_;
    links_.move_to(extent.since);
    const Milliseconds padding = (kStepsBefore + kStepsAfter) * resolution.interval;
    const Milliseconds length = extent.length() + padding;
    Frame means{extent, std::vector<Load>(graph.size())};
    const auto whole_fabric = [&] {
      Subgraph all(graph);
      const auto totals = source_.reader().totals({all.ends, extent, kFrameCounters});
      measure(graph, all, extent, totals.ports, means);
      return all;
    };
    const Period rollups = outwards(extent, narrowing_step(extent.length(), resolution));
    Subgraph subgraph = worth_narrowing(graph.size(), length, resolution)
                            ? Surroundings(source_.reader(), graph, rollups).grow(episode, means)
                            : whole_fabric();
    // Long steps give a length only roughly. In doubt the finer step is tried, and decides.
    const size_t ports = subgraph.links.size();
    const Milliseconds step =
        std::max(episode_step(ports, length * 3 / 4, resolution), candidate.least_step);
    // Longer steps may have hidden its edges.
    const Milliseconds doubt = candidate.step > step ? std::min(candidate.step, 60 * step) : 0ms;
    const Period padded{extent.since - kStepsBefore * step - doubt,
                        extent.until + kStepsAfter * step + doubt};
    const Period period = overlap(outwards(padded, step), candidate.bounds);
    samples_read_ += double(ports) * double(kSamplesToPlan + period.length() / step);
    return {period, step, episode_step(ports, length, resolution), std::move(subgraph),
            std::move(means)};
  }

  // An episode that reaches an edge of its window may go on beyond it.
  void widen(Candidate& candidate, Period window) const {
    Period& extent = candidate.found.episode.extent;
    Period& bounds = candidate.bounds;
    const Milliseconds further = std::max<Milliseconds>(
        candidate.readings * extent.length() / 2, 5min * candidate.readings * candidate.readings);
    if (extent.since <= reach_.since) bounds.since = asked_.since;
    if (extent.until >= reach_.until) bounds.until = asked_.until;
    if (extent.since <= window.since) extent.since -= further;
    if (extent.until >= window.until) extent.until += further;
    extent = overlap(extent, bounds);
  }

  const Paths& paths_for(Period extent, const Frame& means) {
    const auto version_at = [&](Time time) {
      return std::ranges::lower_bound(table_times_, time) - table_times_.begin();
    };
    if (!paths_ || version_ != version_at(extent.until)) {
      version_ = version_at(extent.until);
      paths_.emplace(links_.graph(),
                     storage::read_routing(source_.reader().database(), extent.until - 1ms));
    }
    paths_->assume(RoutingMode::Static);
    const RoutingMode mode = detect_routing(*paths_, means);
    // Traffic from before a reroute does not fit these tables either.
    const bool rerouted = version_at(extent.since) != version_;
    paths_->assume(mode == RoutingMode::Adaptive && rerouted ? RoutingMode::Unclear : mode);
    return *paths_;
  }

  history::Source& source_;
  LinkHistory& links_;
  Period asked_;
  Milliseconds usual_interval_;
  Period reach_;
  std::vector<Time> table_times_;
  std::optional<Paths> paths_;
  ptrdiff_t version_ = 0;  // how many of table_times_ came before paths_
  double samples_read_ = 0;
};

float severity(const Candidate& candidate) { return candidate.episode().severity(); }

}  // namespace

WorstEpisodes examine_worst(history::Source& source, FrameReader& frames, Episodes found,
                            size_t limit) {
  if (found.worst.empty()) return {};
  Examiner examiner(source, frames);
  std::vector<Candidate> waiting;
  for (Episode& episode : found.worst) {
    waiting.push_back({{std::move(episode), {}}, examiner.reach(), frames.step()});
  }
  const size_t unkept = found.count - waiting.size();
  const double affordable = kLoadsOfAnEpisode * double(std::clamp<size_t>(limit, 5, 200));
  std::vector<Candidate> shown;
  while (shown.size() < limit && !waiting.empty()) {
    const auto worst = std::ranges::max_element(waiting, {}, severity);
    Candidate candidate = std::move(*worst);
    waiting.erase(worst);
    if (candidate.settled || examiner.samples_read() > affordable) {
      shown.push_back(std::move(candidate));
      continue;
    }
    for (Candidate& next : examiner.examine(std::move(candidate))) {
      const auto repeats = [&](const Candidate& other) {
        return same_root_and_time(next.episode(), other.episode());
      };
      if (std::ranges::any_of(shown, repeats)) continue;
      std::erase_if(waiting, repeats);
      waiting.push_back(std::move(next));
    }
  }

  if (shown.empty()) return {};
  std::ranges::stable_sort(shown, std::greater(), severity);
  WorstEpisodes episodes;
  episodes.kept = shown.size() + waiting.size();
  episodes.count = episodes.kept + unkept;
  for (Candidate& candidate : shown) {
    frames.refine_edges(candidate.found.episode, candidate.step);
    episodes.worst.push_back(std::move(candidate.found));
  }
  return episodes;
}

}  // namespace perfmgr::analysis
