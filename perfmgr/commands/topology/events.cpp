#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/event_rows.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  for (auto i = size_t{0}; i <= static_cast<size_t>(EventKind::DamagedChunk); ++i) {
    names.push_back(to_string(static_cast<EventKind>(i)));
  }
  return names;
}

std::vector<EventKind> parse_kinds(std::span<const std::string> lists) {
  std::vector<EventKind> kinds;
  for (const std::string& list : lists) {
    for (const std::string_view item : naming::split_list(list, ", ")) {
      std::string name = lower_case(item);
      std::ranges::replace(name, '-', '_');
      const std::optional<EventKind> kind = find_event_kind(name);
      if (!kind) {
        throw UsageError("--kind cannot be '{}'.{} Choose from {}.", printable(item),
                         did_you_mean(name, kind_names()), fmt::join(kind_names(), ", "));
      }
      kinds.push_back(*kind);
    }
  }
  return kinds;
}

std::function<void(RowSink&)> stream_events(Input& input, Period period,
                                            const std::vector<EventKind>& kinds) {
  const size_t limit = input.limit(0);
  const size_t most = std::min(limit, input.environment().limits.rows);
  const Selected selected = input.select(period);
  if (most == SIZE_MAX) {
    return [=, &input](RowSink& sink) {
      for (const Period day : days_with_events(input.source(), period)) {
        write_events(selected.names, read_events(input.source(), day, selected, kinds), sink);
      }
    };
  }
  // One more than is wanted shows whether any were left out.
  std::vector<Event> events = read_events(input.source(), period, selected, kinds, most + 1);
  if (events.size() > limit) {
    events.erase(events.begin());
    input.source().note(
        fmt::format("These are the latest {}; there are more.", count_of(limit, "event")));
  }
  input.source().check_rows(events.size());
  return [names = selected.names, events = std::move(events)](RowSink& sink) {
    write_events(names, events, sink);
  };
}

Report answer(Input& input) {
  const std::vector<EventKind> kinds = parse_kinds(input.arguments().all("kind"));
  const Period period = input.period();
  Report report = report_about(period);
  report.tables.emplace_back(events_table()).stream = stream_events(input, period, kinds);
  report.tables[0].when_empty = was_watched(input.source(), period)
                                    ? "No events were recorded from " + period_text(period) + "."
                                    : "The events from " + period_text(period) + " are unknown.";
  return report;
}

}  // namespace

Command events_command() {
  return {
      .spec = {.name = "events",
               .summary = "Links up and down, speed and cabling changes, clears, stuck counters",
               .positionals = {selector_argument()},
               .options = {since_option(),
                           until_option(),
                           {.name = "kind",
                            .value_name = "LIST",
                            .help = "Only events of these kinds",
                            .repeatable = true},
                           limit_option("0")},
               .examples = {{"perfmgr-query events --since yesterday", "What happened overnight"},
                            {"perfmgr-query events leaf07 --since 30d --kind link_down",
                             "How often a switch's links have dropped"}},
               .details = fmt::format("The kinds are {}.", fmt::join(kind_names(), ", "))},
      .answer = answer};
}

}  // namespace perfmgr::commands
