#include "perfmgr/analysis/link_history.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::analysis {
namespace {

constexpr size_t kMostLinkEvents = 100'000;

}  // namespace

LinkHistory::LinkHistory(history::Source& source, Period period)
    : topology_(source.reader().topology(period.until - Milliseconds(1))), graph_(topology_) {
  load_changes(source, period);
  for (size_t i = changes_.size(); i-- > 0;) apply(changes_[i], false);
}

std::vector<LinkId> LinkHistory::changed_links() const {
  std::vector<LinkId> links;
  for (const Change& change : changes_) {
    if (const auto id = graph_.find(change.port)) links.push_back(*id);
  }
  return links;
}

void LinkHistory::advance_to(Time time) {
  for (; applied_ < changes_.size() && changes_[applied_].time < time; ++applied_) {
    apply(changes_[applied_], true);
  }
}

void LinkHistory::load_changes(history::Source& source, Period period) {
  storage::Reader& reader = source.reader();
  for (const storage::RateChange& change : reader.rate_changes(period)) {
    if (!change.before.known() || !change.after.known()) continue;
    changes_.push_back({change.time, change.port, change.before, change.after});
  }
  const storage::EventFilter filter{
      .kinds = {EventKind::LinkUp, EventKind::LinkDown, EventKind::Recabled, EventKind::Replaced},
      .limit = kMostLinkEvents};
  for (const Event& event : reader.events(period, filter)) {
    if (event.kind == EventKind::Recabled || event.kind == EventKind::Replaced) {
      source.note(
          "The cabling changed in this period (see `events`), and stalls were followed along the "
          "cables as they were at its end.");
      continue;
    }
    for (const auto& port : {event.subject, event.other}) {
      if (!port) continue;
      changes_.push_back(
          {.time = event.time, .port = *port, .went_down = event.kind == EventKind::LinkDown});
    }
  }
  std::ranges::stable_sort(changes_, {}, &Change::time);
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

}  // namespace perfmgr::analysis
