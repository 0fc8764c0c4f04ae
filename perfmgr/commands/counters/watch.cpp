#include "base/log.h"
#include "base/units.h"
#include "fabric/host.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/counters/follower.h"
#include "perfmgr/commands/tables/ranking.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/status.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr CounterSet kWatchedCounters = CounterSet::range(Counter::XmitBytes, Counter::RcvPackets) |
                                        kErrorCounters | CounterSet{Counter::XmitWait};

std::optional<Report> next_frame(Input& input, Follower& follower, const Criterion& criterion) {
  constexpr size_t kOtherLines = 8;
  follower.catch_up();
  const std::optional<Period> period = follower.next();
  if (!period) return {};
  const size_t lines = standard_terminal().value_or(Terminal()).lines;
  const size_t limit = input.limit(std::max(lines, kOtherLines + 1) - kOtherLines);
  const Groups groups = parse_groups(input.arguments(), follower.scope(), Per::Port);
  Ranking ranking = rank(groups, criterion, *period, limit);
  return Report{
      .summary = fmt::format("{}  by {}{}", format_local(follower.started()), criterion.name,
                             input.source().status().run.simulated ? "  (simulated)" : ""),
      .tables = {std::move(ranking.table)},
      .notes = std::move(ranking.notes)};
}

std::vector<Field> line_fields() {
  std::vector<Field> fields{covered_field()};
  for (const Counter counter :
       {Counter::RcvBytes, Counter::RcvPackets, Counter::XmitBytes, Counter::XmitPackets}) {
    fields.insert(fields.end(),
                  {total_field(counter).shown_to(Audience::Programs), rate_field(counter)});
  }
  fields.insert(fields.end(), {stall_field(), errors_field()});
  return fields;
}

void write_lines(Follower& follower, Per per, RowSink& sink) {
  const std::vector<Field> fields = line_fields();
  while (const std::optional<Period> period = follower.next()) {
    const Groups groups(follower.scope(), per);
    measure(groups, groups.by_name(), kWatchedCounters, *period,
            [&](size_t group, const Usage& usage) {
              Row row = groups.cells(group);
              row.insert(row.begin(), follower.started());
              append_cells(fields, usage, row);
              sink.add(row);
            });
    sink.flush();
  }
}

bool is_one_host(const Scope& scope) {
  for (size_t i = 0; i < scope.size(); ++i) {
    if (!in_host(scope.node(i).type)) return scope.size() == 1;
  }
  return scope.size() == 0 || Groups(scope, Per::Host).size() == 1;
}

Report answer(Input& input) {
  const Criterion criterion = parse_criterion(input.arguments());
  const auto follower = std::make_shared<Follower>(input);
  const Arguments& arguments = input.arguments();
  note_health_mode(input.source(), kWatchedCounters);
  if (input.environment().terminal && !arguments.has("since") && !is_one_host(follower->scope())) {
    const auto next = [&input, follower, criterion] {
      return next_frame(input, *follower, criterion);
    };
    Report report = next().value_or(Report{.summary = "Nothing has been recorded."});
    report.next = next;
    return report;
  }
  const Groups groups = parse_groups(arguments, follower->scope(), Per::All);
  Table table{.key = "samples", .columns = groups.columns(), .endless = true};
  table.columns.insert(table.columns.begin(), {"time", Unit::PreciseTime});
  append_columns(line_fields(), table.columns);
  table.stream = [follower, per = groups.per()](RowSink& sink) {
    write_lines(*follower, per, sink);
  };
  // The end of the report, where notes go, may never come.
  for (const std::string& note : input.source().take_notes()) log::info("{}", note);
  return {.tables = {std::move(table)}};
}

}  // namespace

Command watch_command() {
  return {
      .spec =
          {.name = "watch",
           .summary = "Live view",
           .positionals = {selector_argument()},
           .options = {by_option("Rank by"),
                       per_option(Per::All, "port in a table, all in lines"),
                       type_option(),
                       limit_option("what fits"),
                       {.name = "since",
                        .value_name = "TIME",
                        .help = "Play back from then, in lines",
                        .shown_default = "now"},
                       {.name = "count", .value_name = "N", .help = "Stop after so many sweeps"}},
           .examples = {{"perfmgr-query watch --by stall",
                         "The most stalled ports, refreshed with every sweep"},
                        {"perfmgr-query watch node001", "A line for each sweep"},
                        {"perfmgr-query watch --type adapter --format json",
                         "All hosts added up, as JSON Lines"}},
           .details =
               "On a terminal it shows a table that refreshes. For one host or port, or in a "
               "pipe, it prints a line for each sweep."},
      .answer = answer,
      .local_only = true};
}

}  // namespace perfmgr::commands
