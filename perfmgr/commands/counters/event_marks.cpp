#include "perfmgr/commands/counters/event_marks.h"

#include <algorithm>
#include <set>

#include "perfmgr/history/events.h"
#include "storage/reader.h"

namespace perfmgr::commands {

using namespace history;

EventMarks::EventMarks(const Groups& groups, const Question& question, Milliseconds step)
    : scope_(groups.scope()) {
  Source& source = scope_.source();
  const Period period = question.period;
  using enum EventKind;
  storage::EventFilter filter;
  if (scope_.has_selectors()) {
    for (const Node& node : scope_.topology().nodes()) filter.nodes.push_back(node.guid);
    // These name no node, and explain holes in every port's history.
    all_ = source.reader().events(period, {.kinds = {Started, Stopped, LocalPortDown, LocalPortUp,
                                                     ClockStepped, RecordingResumed}});
  }
  // A row shows each kind once, so a flood is thinned as it is read.
  if (groups.per() == Per::All && !scope_.has_selectors()) {
    const auto in_scope = [&](const std::optional<PortKey>& end) {
      const Node* node = end ? scope_.topology().node(end->node) : nullptr;
      return node && node->type == question.type && (end->number == 0 || scope_.find(*end));
    };
    all_ = source.reader().first_events(period, step, [&](const Event& event) {
      return !question.type || !event.subject || in_scope(event.subject) || in_scope(event.other);
    });
    for (Event& event : all_) event.subject = event.other = std::nullopt;
  } else {
    std::set<std::tuple<EventKind, std::optional<PortKey>, std::optional<PortKey>>> seen;
    int64_t seen_in = 0;
    for (const Period day : days_with_events(source, period)) {
      for (const Event& event : source.reader().events(day, filter)) {
        const int64_t row = event.time.time_since_epoch() / step;
        if (std::exchange(seen_in, row) != row) seen.clear();
        if (!seen.emplace(event.kind, event.subject, event.other).second) continue;
        all_.push_back({event.time, event.kind, event.subject, event.other});
      }
    }
  }
  std::ranges::stable_sort(all_, {}, &Event::time);
  for (const Event& event : all_) {
    (event.subject ? by_node_[event.subject->node] : of_recorder_).push_back(&event);
    if (event.other) by_node_[event.other->node].push_back(&event);
  }
}

void EventMarks::start(std::span<const uint32_t> positions) {
  std::vector<naming::Selection> ports;
  const auto add = [&](uint32_t i) {
    ports.push_back({scope_.keys()[i].node, scope_.keys()[i].number});
  };
  for (const uint32_t position : positions) {
    add(position);
    std::ranges::for_each(scope_.predecessors(position), add);
  }
  std::ranges::sort(ports);
  waiting_ = of_recorder_;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (i > 0 && ports[i].node == ports[i - 1].node) continue;
    for (const Event* event : by_node_[ports[i].node]) {
      if (concerns_in_tenure(scope_.names(), *event, ports)) waiting_.push_back(event);
    }
  }
  std::ranges::sort(waiting_, std::greater());
}

reports::Words EventMarks::take_before(Time time) {
  reports::Words kinds;
  for (; !waiting_.empty() && waiting_.back()->time < time; waiting_.pop_back()) {
    const std::string_view kind = to_string(waiting_.back()->kind);
    if (!std::ranges::count(kinds, kind)) kinds.emplace_back(kind);
  }
  return kinds;
}

}  // namespace perfmgr::commands
