#include "perfmgr/analysis/link_history.h"

#include <algorithm>
#include <map>

#include "base/periods.h"
#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostLinkEvents = 100'000;

}  // namespace

LinkHistory::LinkHistory(history::Source& source, Period period)
    : source_(source),
      period_(period),
      topology_(source.reader().topology(period.until - Milliseconds(1))),
      graph_(topology_),
      changes_(read_changes(period)),
      applied_(changes_.size()) {
  // One by one, so that the graph sees the best rate that each link had.
  while (applied_ > 0) apply(changes_[--applied_], false);
}

std::vector<LinkId> LinkHistory::changed_links() const {
  std::vector<LinkId> links;
  for (const Change& change : changes_) links.push_back(change.link);
  return links;
}

void LinkHistory::widen(Period period) {
  period = hull(period, period_);
  const std::vector<Change> earlier = read_changes({period.since, period_.since});
  const std::vector<Change> later = read_changes({period_.until, period.until});
  changes_.insert(changes_.begin(), earlier.begin(), earlier.end());
  changes_.insert(changes_.end(), later.begin(), later.end());
  applied_ += earlier.size();
  period_ = period;
}

void LinkHistory::move_to(Time time) {
  const auto target =
      size_t(std::ranges::lower_bound(changes_, time, {}, &Change::time) - changes_.begin());
  // Of a link's changes of rate, and of its changes of state, only the nearest to that time counts.
  std::vector<bool> done(2 * graph_.size());
  const auto apply_nearest = [&](const Change& change, bool forwards) {
    auto seen = done[2 * size_t(change.link) + change.after.known()];
    if (!seen) apply(change, forwards);
    seen = true;
  };
  for (size_t i = target; i < applied_; ++i) apply_nearest(changes_[i], false);
  for (size_t i = target; i > applied_; --i) apply_nearest(changes_[i - 1], true);
  applied_ = target;
}

std::vector<LinkHistory::Change> LinkHistory::read_changes(Period period) {
  std::vector<Change> changes;
  storage::Reader& reader = source_.reader();
  for (const storage::RateChange& change : reader.rate_changes(period)) {
    const auto link = graph_.find(change.port);
    if (!link || !change.before.known() || !change.after.known()) continue;
    changes.push_back({change.time, *link, change.before, change.after});
  }
  const storage::EventFilter filter{
      .kinds = {EventKind::LinkUp, EventKind::LinkDown, EventKind::Recabled, EventKind::Replaced},
      .limit = kMostLinkEvents};
  for (const Event& event : reader.events(period, filter)) {
    if (event.kind == EventKind::Recabled || event.kind == EventKind::Replaced) {
      if (!period_.contains(event.time)) continue;
      source_.note(
          "The cabling changed in this period (see `events`), and stalls were followed along the "
          "cables as they were at its end.");
      continue;
    }
    for (const auto& port : {event.subject, event.other}) {
      const auto link = port ? graph_.find(*port) : std::nullopt;
      if (!link) continue;
      changes.push_back(
          {.time = event.time, .link = *link, .went_down = event.kind == EventKind::LinkDown});
    }
  }
  std::ranges::stable_sort(changes, {}, &Change::time);
  return changes;
}

void LinkHistory::apply(const Change& change, bool forwards) {
  if (!change.after.known()) return graph_.set_up(change.link, change.went_down != forwards);
  const Node& node = topology_.nodes()[graph_[change.link].from];
  Port port = *node.port(graph_[change.link].port.number);
  port.rate = forwards ? change.after : change.before;
  graph_.set_rate(change.link, node, port);
}

// What a link carried before it became slow must not pass for a slow link that is full.
void LinkHistory::use_mean_capacities(const Subgraph& subgraph, Frame& frame) const {
  std::map<LinkId, double> capacities;
  for (size_t i = applied_; i > 0 && changes_[i - 1].time > frame.period.since; --i) {
    const Change& change = changes_[i - 1];
    if (!change.after.known() || !std::ranges::binary_search(subgraph.links, change.link)) continue;
    const double lost =
        change.before.data_bytes_per_second() - change.after.data_bytes_per_second();
    const double part = seconds_in(change.time - frame.period.since) / frame.seconds();
    capacities.try_emplace(change.link, graph_[change.link].capacity).first->second += lost * part;
  }
  for (const auto& [link, capacity] : capacities) {
    Load& load = frame.loads[link];
    if (capacity <= graph_[link].capacity || !known(load.bytes)) continue;
    load.utilisation = std::min(float(load.bytes / capacity), 1.0F);
    load.peak = kUnknown;
  }
}

storage::Coverage LinkHistory::read(const Subgraph& subgraph, SteppedPeriod stretch, Frame& frame,
                                    const std::function<void(const Frame&)>& visit) {
  const auto read_bucket = [&](Period bucket, std::span<const Summary> summaries) {
    source_.check();
    move_to(bucket.until);
    measure(graph_, subgraph, bucket, summaries, frame);
    use_mean_capacities(subgraph, frame);
    if (std::ranges::any_of(subgraph.cables, [&](LinkId id) { return frame[id].sampled; })) {
      visit(frame);
    } else {
      // Nothing was recorded in this step, so even the links that keep their loads are unknown.
      visit({bucket, std::vector<Load>(graph_.size())});
    }
  };
  return source_.reader().summaries({subgraph.ends, stretch.period, kFrameCounters}, stretch.step,
                                    read_bucket);
}

}  // namespace perfmgr::analysis
