#include "perfmgr/analysis/link_history.h"

#include <algorithm>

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
  move_to(period.since);
}

std::vector<LinkId> LinkHistory::changed_links() const {
  std::vector<LinkId> links;
  for (const Change& change : changes_) {
    if (const auto id = graph_.find(change.port)) links.push_back(*id);
  }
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
  while (applied_ > 0 && changes_[applied_ - 1].time >= time) apply(changes_[--applied_], false);
  while (applied_ < changes_.size() && changes_[applied_].time < time) {
    apply(changes_[applied_++], true);
  }
}

std::vector<LinkHistory::Change> LinkHistory::read_changes(Period period) {
  std::vector<Change> changes;
  storage::Reader& reader = source_.reader();
  for (const storage::RateChange& change : reader.rate_changes(period)) {
    if (!change.before.known() || !change.after.known()) continue;
    changes.push_back({change.time, change.port, change.before, change.after});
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
      if (!port) continue;
      changes.push_back(
          {.time = event.time, .port = *port, .went_down = event.kind == EventKind::LinkDown});
    }
  }
  std::ranges::stable_sort(changes, {}, &Change::time);
  return changes;
}

void LinkHistory::apply(const Change& change, bool forwards) {
  Port* port = topology_.port(change.port);
  if (!port) return;
  if (change.after.known()) {
    port->rate = forwards ? change.after : change.before;
  } else {
    port->state = change.went_down == forwards ? PortState::Down : PortState::Active;
  }
  graph_.update(*topology_.node(change.port.node), *port);
}

storage::Coverage LinkHistory::read(const Subgraph& subgraph, SteppedPeriod stretch, Frame& frame,
                                    const std::function<void(const Frame&)>& visit) {
  const auto read_bucket = [&](Period bucket, std::span<const Summary> summaries) {
    source_.check();
    move_to(bucket.until);
    measure(graph_, subgraph, bucket, summaries, frame);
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
