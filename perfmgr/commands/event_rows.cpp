#include "perfmgr/commands/event_rows.h"

#include <algorithm>

#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

Tone tone_of(EventKind kind) {
  using enum EventKind;
  switch (kind) {
    case LinkDown:
    case NodeGone:
    case LocalPortDown:
    case DamagedChunk:
      return Tone::Bad;
    case Silent:
    case Saturated:
    case RateChanged:
    case HistoryTrimmed:
      return Tone::Warning;
    default:
      return Tone::Plain;
  }
}

}  // namespace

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

bool concerns_in_tenure(Context& context, const Event& event,
                        std::span<const naming::Selection> selections) {
  const auto if_then = [&](const std::optional<PortKey>& end) {
    return end && context.tenure(end->node).contains(event.time) ? end : std::nullopt;
  };
  return concerns({.subject = if_then(event.subject), .other = if_then(event.other)}, selections);
}

std::vector<Event> read_events(Context& context, Period period,
                               std::span<const naming::Selection> selections,
                               std::vector<EventKind> kinds, size_t limit) {
  storage::EventFilter filter{.kinds = std::move(kinds), .limit = limit};
  for (const naming::Selection& selection : selections) {
    if (filter.nodes.empty() || filter.nodes.back() != selection.node)
      filter.nodes.push_back(selection.node);
    if (selection.port || context.tenure(selection.node) != Periods::everything())
      filter.limit = SIZE_MAX;
  }
  std::vector<Event> events = context.reader().events(period, filter);
  if (!selections.empty()) {
    std::erase_if(events, [&](const Event& event) {
      return !concerns_in_tenure(context, event, selections);
    });
  }
  if (events.size() > limit) events.erase(events.begin(), events.end() - std::ptrdiff_t(limit));
  return events;
}

std::vector<Period> days_with_events(Context& context, Period period) {
  constexpr Milliseconds kDay = std::chrono::days(1);
  const std::optional<Period>& kept = context.status().events;
  if (!kept) return {};
  std::vector<Period> days;
  for (Time since = std::max(period.since, kept->since); since < period.until; since += kDay) {
    const bool last = since + kDay > kept->until;
    days.push_back({since, last ? period.until : std::min(since + kDay, period.until)});
    if (last) break;
  }
  return days;
}

Table events_table() {
  return {.key = "events",
          .columns = {{"time"},
                      {"kind", Unit::None, "event"},
                      {"", Unit::Port, "where"},
                      {"other", Unit::Port},
                      {"detail"}}};
}

void write_events(Context& context, std::span<const Event> events, RowSink& sink) {
  for (const Event& event : events) {
    sink.add(Row{event.time, Cell(to_string(event.kind)).with(tone_of(event.kind)),
                 context.named(event.subject, event.time), context.named(event.other, event.time),
                 event.detail});
  }
}

}  // namespace perfmgr::commands
