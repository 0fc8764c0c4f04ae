#include "perfmgr/history/events.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::history {

bool concerns(const Event& event, std::span<const naming::Selection> selections) {
  const auto selected = [&](const std::optional<PortKey>& end) {
    if (!end) return false;
    auto next = std::ranges::lower_bound(selections, end->node, {}, &naming::Selection::node);
    for (; next != selections.end() && next->node == end->node; ++next) {
      if (end->number == 0 || next->covers(*end)) return true;
    }
    return false;
  };
  return selected(event.subject) || selected(event.other);
}

bool concerns_in_tenure(const PeriodNames& names, const Event& event,
                        std::span<const naming::Selection> selections) {
  const auto if_then = [&](const std::optional<PortKey>& end) {
    return end && names.tenure(end->node).contains(event.time) ? end : std::nullopt;
  };
  return concerns({.subject = if_then(event.subject), .other = if_then(event.other)}, selections);
}

std::vector<Event> read_events(Source& source, Period period, const Selected& selected,
                               std::vector<EventKind> kinds, size_t limit) {
  const PeriodNames& names = selected.names;
  const std::span<const naming::Selection> selections = selected.ports;
  storage::EventFilter filter{
      .nodes = nodes_of(selections), .kinds = std::move(kinds), .limit = limit};
  for (const naming::Selection& selection : selections) {
    if (selection.port || names.tenure(selection.node) != Periods::everything())
      filter.limit = SIZE_MAX;
  }
  std::vector<Event> events = source.reader().events(period, filter);
  if (!selections.empty()) {
    std::erase_if(
        events, [&](const Event& event) { return !concerns_in_tenure(names, event, selections); });
  }
  if (events.size() > limit) events.erase(events.begin(), events.end() - std::ptrdiff_t(limit));
  return events;
}

std::vector<Period> days_with_events(Source& source, Period period) {
  constexpr Milliseconds kDay = std::chrono::days(1);
  const std::optional<Period>& kept = source.status().events;
  if (!kept) return {};
  std::vector<Period> days;
  for (Time since = std::max(period.since, kept->since); since < period.until; since += kDay) {
    const bool last = since + kDay > kept->until;
    days.push_back({since, last ? period.until : std::min(since + kDay, period.until)});
    if (last) break;
  }
  return days;
}

}  // namespace perfmgr::history
