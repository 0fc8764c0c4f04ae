#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/event_rows.h"
#include "perfmgr/history/event_bursts.h"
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

std::string more_than(size_t limit) {
  return fmt::format("These are the latest {}; there are more.", count_of(limit, "event"));
}

std::function<void(RowSink&)> stream_events(Input& input, Period period, const Selected& selected,
                                            const std::vector<EventKind>& kinds) {
  const size_t limit = input.limit(0);
  const size_t most = std::min(limit, input.environment().limits.rows);
  if (most == SIZE_MAX) {
    return [=, &input](RowSink& sink) {
      for (const Period day : days_with_events(input.source(), period)) {
        write_events(selected.names, read_events(input.source(), day, selected, kinds), sink);
      }
    };
  }
  // One more than is wanted shows whether any were left out.
  std::vector<Event> events = read_events(input.source(), period, selected, kinds, most + 1);
  const bool cut = events.size() > limit;
  if (cut) events.erase(events.begin());
  input.source().check_rows(events.size());
  return [names = selected.names, events = std::move(events), cut](RowSink& sink) {
    write_events(names, events, sink);
    if (cut) sink.note(more_than(events.size()));
  };
}

// The limit counts a burst as one.
std::function<void(RowSink&)> stream_digest(Input& input, Period period, const Selected& selected) {
  return [=, &input,
          limit = std::min(input.limit(0), input.environment().limits.rows)](RowSink& sink) {
    const auto digest_of = [&](Period day) {
      return fold_bursts(read_events(input.source(), day, selected, {}));
    };
    std::vector<Period> days = days_with_events(input.source(), period);
    if (limit == SIZE_MAX) {
      for (const Period day : days) write_events(selected.names, digest_of(day), sink);
      return;
    }
    std::vector<Event> latest;
    for (; !days.empty() && latest.size() <= limit; days.pop_back()) {
      const std::vector<Event> earlier = digest_of(days.back());
      latest.insert(latest.begin(), earlier.begin(), earlier.end());
    }
    write_events(selected.names, std::span(latest).last(std::min(limit, latest.size())), sink);
    if (latest.size() > limit) sink.note(more_than(limit));
  };
}

Report answer(Input& input) {
  const std::vector<EventKind> kinds = parse_kinds(input.arguments().all("kind"));
  const Period period = input.period();
  Report report = report_about(period);
  const Selected selected = input.select(period);
  report.tables.emplace_back(events_table()).stream = stream_events(input, period, selected, kinds);
  report.tables[0].when_empty = was_watched(input.source(), period)
                                    ? "No events were recorded from " + period_text(period) + "."
                                    : "The events from " + period_text(period) + " are unknown.";
  if (!kinds.empty()) return report;
  Table digest = report.tables[0];
  digest.key = "digest";
  digest.stream = stream_digest(input, period, selected);
  digest.audience = Audience::People;
  report.tables[0].audience = Audience::Programs;
  report.tables.push_back(std::move(digest));
  return report;
}

}  // namespace

Command events_command() {
  return {
      .spec = {.name = "events",
               .summary =
                   "Links up and down, speed and cabling changes, reroutes, clears, stuck counters",
               .positionals = {selector_argument()},
               .options = {since_option(),
                           until_option(),
                           {.name = "kind",
                            .value_name = "LIST",
                            .help = fmt::format("Only events of these kinds: {}",
                                                fmt::join(kind_names(), ", ")),
                            .repeatable = true},
                           limit_option("0")},
               .examples = {{"perfmgr-query events --since yesterday", "What happened overnight"},
                            {"perfmgr-query events leaf07 --since 30d --kind link_down",
                             "How often a switch's links have dropped"}},
               .details =
                   "A burst, such as a lost switch's events, is shown as one line. CSV, JSON and "
                   "--kind give every event, and --table digest gives those lines in any format."},
      .answer = answer};
}

}  // namespace perfmgr::commands
