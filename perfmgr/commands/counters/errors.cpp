#include <algorithm>
#include <map>
#include <set>

#include "perfmgr/commands/command.h"
#include "perfmgr/history/blind_spots.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/old_counts.h"
#include "perfmgr/history/slow_history.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/history/usage.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/reader.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

struct Growth {
  const End* end;
  Counter counter;
  Cell count;
};

PortKey cable_of(const End& end) { return std::min(end.port, end.far_end.value_or(end.port)); }

// The cable with the most errors first, with its two ends together.
void sort_by_cable(std::vector<Growth>& found) {
  std::unordered_map<PortKey, double> totals;
  for (const Growth& growth : found)
    totals[cable_of(*growth.end)] += growth.count.number().value_or(0);
  std::ranges::sort(found, {}, [&](const Growth& growth) {
    return std::tuple(-totals[cable_of(*growth.end)], cable_of(*growth.end), growth.end->port,
                      growth.counter);
  });
}

Table table_of(Input& input, const PeriodNames& names, std::string key, std::vector<Growth> found) {
  sort_by_cable(found);
  if (const size_t limit = input.limit(0); found.size() > limit) {
    input.source().note(fmt::format("These are the first {} of {} of {}.", limit,
                                    count_of(found.size(), "row"), key));
    found.resize(limit);
  }
  input.source().check_rows(found.size());
  Table table{.key = std::move(key),
              .columns = {{"", Unit::Port},
                          {"far", Unit::Port, "far end"},
                          {"link"},
                          {"counter"},
                          {"count", Unit::Count}}};
  for (const Growth& growth : found) {
    const End& end = *growth.end;
    table.rows.push_back({names.named(end.port), names.named(end.far_end),
                          end.rate.known() ? Cell(to_string(end.rate)) : Cell(),
                          info(growth.counter).name, growth.count});
  }
  return table;
}

bool lists_stuck(Input& input) {
  return input.arguments().has("stuck") || input.arguments().has("selector");
}

struct SeenGrowth {
  std::vector<Growth> found;
  bool all_seen = true;  // no port that is up was unread, and no counter stuck
};

SeenGrowth swept_growth(Input& input, std::span<const End> ends, const storage::SampleQuery& query,
                        const storage::Totals& totals) {
  const bool profiled = input.source().status().run.mode == Mode::Profile;
  const std::vector<BlindSpot> spots = blind_spots(input.source(), query.ports, query.period);
  const bool list_stuck = lists_stuck(input);
  input.source().note(totals.coverage, query.period);
  std::vector<Growth> found;
  size_t blind = 0, unsampled = 0, unread = 0, read = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    Summary summary = totals.ports[i];
    summary.saturated |= spots[i].stuck;
    blind += !(summary.saturated & query.counters).empty();
    if (profiled && summary.covered == Milliseconds()) {
      unsampled += ends[i].up;
    } else if (spots[i].unread) {
      unread += ends[i].up;
    } else {
      read += profiled || ends[i].up;
    }
    for (const Counter counter : query.counters) {
      if (summary.sums[counter] == 0 && !(list_stuck && summary.saturated.has(counter))) continue;
      Usage usage;
      const Stretch whole{summary, {}};
      usage.add({&whole, 1}, {counter}, Milliseconds());
      found.push_back({&ends[i], counter, usage.total(counter)});
    }
  }
  if (blind > 0 && !list_stuck) {
    input.source().note(
        fmt::format("On {}, an error counter is stuck and cannot grow. --stuck lists them.",
                    count_of(blind, "port")));
  }
  if (unsampled > 0) {
    input.source().note(
        fmt::format("There are no samples of {} in this period.", count_of(unsampled, "port")));
  }
  if (unread > 0) {
    input.source().note(fmt::format("{} could not be read up to the end of this period.",
                                    count_of(unread, "port")));
  }
  return {std::move(found), blind + unsampled + unread == 0 && read > 0};
}

SeenGrowth detail_growth(Input& input, std::span<const End> ends, const storage::SampleQuery& query,
                         std::span<const Counter> counters) {
  if (counters.empty()) return {};
  const std::vector<SlowSeries> series(counters.begin(), counters.end());
  std::map<std::pair<size_t, size_t>, SlowSummary> sums;
  read_slow_parts(input.source(), slow_ports(ends), query.period, Period::everything().length(),
                  series, [&](size_t end, size_t column, Time, const SlowSummary& part) {
                    if (part.sum != 0 || part.saturated) sums[{end, column}].add(part);
                  });
  const bool partial = details_were_lost(input.source(), query.period);
  std::vector<Growth> found;
  std::set<size_t> blind;
  bool any_stuck = false;
  for (const auto& [where, sum] : sums) {
    Cell count = count_cell(sum);
    count.marks.partial = partial;
    any_stuck |= count.stuck();
    if (count.stuck() && !lists_stuck(input)) {
      blind.insert(where.first);
    } else {
      found.push_back({&ends[where.first], counters[where.second], count});
    }
  }
  if (!blind.empty()) {
    input.source().note(
        fmt::format("On {}, a detail counter is stuck and cannot grow. --stuck lists them.",
                    count_of(blind.size(), "port")));
  }
  return {std::move(found), !any_stuck};
}

// What stands in place of the table of swept counters when none of them grew.
std::string without_swept_growth(Input& input, Period period, bool asked_for_details,
                                 std::span<const Growth> details, bool all_seen) {
  const auto is_error = [](const Growth& each) {
    return each.counter != Counter::FecCorrectedBlocks;
  };
  if (std::ranges::any_of(details, is_error))
    return "Only detail counters show errors, or are stuck.";
  if (!all_seen) return "None was seen to grow, but whether any error count grew is unknown.";
  if (asked_for_details && details_were_lost(input.source(), period)) {
    return "No swept error count grew. Whether FEC errors did is unknown.";
  }
  return details.empty() ? "No error count grew." : "No error count grew but FEC's corrections.";
}

storage::Totals totals_in_tenure(Input& input, std::span<const End> ends,
                                 const storage::SampleQuery& query) {
  storage::Totals totals = input.source().reader().totals(query);
  for (size_t i = 0; i < ends.size(); ++i) {
    if (ends[i].tenure.covers(query.period)) continue;
    totals.ports[i] = {};
    for (const Period part : ends[i].tenure.within(query.period)) {
      totals.ports[i].add(
          input.source().reader().totals({{ends[i].port}, part, query.counters}).ports[0]);
    }
  }
  return totals;
}

// Every fast link corrects blocks all the time, so those are shown only for a few chosen ports.
CounterChoice chosen_counters(const Arguments& arguments, size_t ends) {
  constexpr size_t kEndsOfOneSwitch = 256;
  if (arguments.has("counters")) {
    CounterChoice asked = parse_counter_choice(arguments.all("counters"));
    if (asked.gauges.empty() && asked.properties.empty()) return asked;
    throw UsageError("gauges and properties count no errors. 'perfmgr-query history' shows them.");
  }
  CounterChoice choice{.error_sum = true};
  for (size_t i = kSweptCount; i < kPerfMgtCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (info(counter).kind == CounterKind::Error &&
        (counter != Counter::FecCorrectedBlocks ||
         (arguments.has("selector") && ends <= kEndsOfOneSwitch))) {
      choice.counters.push_back(counter);
    }
  }
  return choice;
}

// An imported history is short, so what its first snapshot had counted is much of the story. With
// only that snapshot, it is the answer.
void add_old_errors(Input& input, const PeriodNames& names, std::span<const End> ends,
                    const storage::SampleQuery& query, Report& report) {
  std::vector<Growth> found;
  for (const OldCount& old : old_counts(input.source(), query.ports, query.counters)) {
    Cell count(old.count);
    count.marks.saturated = old.at_ceiling;
    found.push_back({&ends[old.position], old.counter, count});
  }
  if (found.empty()) return;
  Table table = table_of(input, names, "old_errors", std::move(found));
  if (input.source().status().samples) {
    table.title = "Counted before the first snapshot, since an unknown time";
    report.tables.push_back(std::move(table));
  } else {
    report.summary = "Errors counted up to the snapshot, since an unknown time";
    report.tables[0].rows = std::move(table.rows);
    input.source().note("These are old errors. Import a second snapshot to see which grow.");
  }
}

Report answer(Input& input) {
  const Period period = input.period();
  input.source().recorded_part(period);
  // A bad cable shows at the end that receives.
  const Scope scope = input.scope(period);
  const std::vector<End> ends = ends_of(scope, true);
  const CounterChoice choice = chosen_counters(input.arguments(), ends.size());
  storage::SampleQuery query{.period = period, .counters = choice.swept()};
  for (const End& end : ends) query.ports.push_back(end.port);

  Report report = report_about(period);
  report.summary = "Errors from " + period_text(period);
  const storage::Totals totals = totals_in_tenure(input, ends, query);
  // Health mode stores no sample of a port without errors.
  const bool sampled = input.source().status().run.mode == Mode::Health ||
                       std::ranges::any_of(totals.ports, [](const Summary& port) {
                         return port.covered > Milliseconds();
                       });
  SeenGrowth swept = swept_growth(input, ends, query, totals);
  Table errors = table_of(input, scope.names(), "errors", std::move(swept.found));
  SeenGrowth in_detail = detail_growth(input, ends, query, choice.details());
  errors.when_empty =
      was_watched(input.source(), period) && sampled
          ? without_swept_growth(input, period, !choice.details().empty(), in_detail.found,
                                 swept.all_seen && in_detail.all_seen)
          : "Whether any error count grew is unknown.";
  Table details = table_of(input, scope.names(), "details", std::move(in_detail.found));
  details.title = "In detail";
  if (details.rows.empty()) details.audience = Audience::Programs;
  report.tables = {std::move(errors), std::move(details)};
  if (input.source().status().run.imported)
    add_old_errors(input, scope.names(), ends, query, report);
  return report;
}

}  // namespace

Command errors_command() {
  return {.spec = {.name = "errors",
                   .summary = "Error counts that grew",
                   .positionals = {selector_argument()},
                   .options = {since_option(),
                               until_option(),
                               counters_option("errors"),
                               {.name = "stuck",
                                .help = "Also list the counters that are stuck at their ceiling"},
                               limit_option("0")},
                   .examples = {{"perfmgr-query errors --since 7d",
                                 "The week's errors, the worst cable first"},
                                {"perfmgr-query errors node001", "Both ends of a host's cables"}},
                   .details = "Each row is a counter of the first port named. A selector takes in "
                              "the far ends of its ports."},
          .answer = answer};
}

}  // namespace perfmgr::commands
