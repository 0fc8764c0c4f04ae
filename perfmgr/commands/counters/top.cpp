#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/ranking.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;

reports::Report answer(Input& input) {
  const Criterion criterion = parse_criterion(input.arguments());
  const size_t limit = input.limit(20);
  const Period period = input.source().recorded_part(input.period());
  const Scope scope = input.scope(period);
  const Groups groups = parse_groups(input.arguments(), scope, Per::Port);
  note_health_mode(input.source(), criterion.counters);
  reports::Report report = report_about(period);
  report.summary =
      fmt::format("Top of {} by {}, {}",
                  reports::count_of(groups.size(), input.arguments().get_or("per", "port")),
                  criterion.name, reports::period_text(period));
  Ranking ranking = rank(groups, criterion, period, limit);
  report.tables.push_back(std::move(ranking.table));
  report.notes = std::move(ranking.notes);
  return report;
}

}  // namespace

Command top_command() {
  return {
      .spec = {.name = "top",
               .summary = "The busiest, most stalled or most faulty ports",
               .positionals = {selector_argument()},
               .options = {since_option(), until_option(), by_option("Rank by"),
                           per_option(Per::Switch, "port"), type_option(), limit_option("20")},
               .examples = {{"perfmgr-query top --per link", "The busiest cables of the last hour"},
                            {"perfmgr-query top --by stall --since 'yesterday 14:00' --until 15:00",
                             "Who was waiting then"},
                            {"perfmgr-query top 'node[001-064]' --by bytes --per host",
                             "A job's busiest hosts"}},
               .details =
                   "Utilisation is that of the busier direction, against the rate that the "
                   "link had at the time. A link, host or switch ranks by its most stalled port."},
      .answer = answer};
}

}  // namespace perfmgr::commands
