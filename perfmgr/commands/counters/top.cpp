#include "fabric/gauges.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/slow_ranking.h"
#include "perfmgr/history/blind_spots.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/old_counts.h"
#include "perfmgr/history/slow_history.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/status.h"

namespace perfmgr::commands {
namespace {

using namespace history;

// In health mode, no sample shows that a counter is stuck or a port silent.
void add_blind_spots(const Scope& scope, CounterSet counters, Period period, Ranking& ranking) {
  constexpr size_t kMostNamed = 4;
  const std::vector<BlindSpot> spots = blind_spots(scope.source(), scope.keys(), period);
  size_t stuck = 0, unread = 0;
  std::string names;
  for (size_t i = 0; i < spots.size(); ++i) {
    unread += spots[i].unread && scope.port(i).up();
    if ((spots[i].stuck & counters).empty() || ++stuck > kMostNamed) continue;
    names += (names.empty() ? "" : ", ") + scope.names().named(scope.keys()[i]).name;
  }
  if (stuck > 0) {
    ranking.table.when_empty = "Which had the most errors is unknown.";
    ranking.notes.push_back(fmt::format("Perhaps the worst: {} with a stuck counter ({}{}).",
                                        reports::count_of(stuck, "port"), names,
                                        stuck > kMostNamed ? " and more" : ""));
  }
  if (unread > 0) {
    ranking.table.when_empty = "Which had the most errors is unknown.";
    ranking.notes.push_back(
        fmt::format("Not ranked: {} that could not be read.", reports::count_of(unread, "port")));
  }
}

bool lost_fec_blocks(const Scope& scope, Period period) {
  const SlowSeries blocks[] = {Counter::FecUncorrectableBlocks};
  bool found = false;
  read_slow_parts(scope.source(), slow_ports(ends_of(scope, false)), period,
                  Period::everything().length(), blocks,
                  [&](size_t, size_t, Time, const SlowSummary& part) {
                    found |= part.sum != 0 || part.saturated;
                  });
  return found;
}

Scope scope_for(Input& input, Period period) {
  const std::optional<uint64_t> tier = input.number("tier");
  Question question = input.question(period);
  question.uplinks = input.arguments().has("uplinks");
  if (!tier && !question.uplinks) return input.scope(period);
  if (tier) question.tier = std::min<uint64_t>(*tier, UINT8_MAX);
  question.both_ends = input.arguments().get("per") == "link";
  return {input.source(), question};
}

// By port, one hot switch would fill the table.
bool is_device_gauge(std::string_view name) {
  const auto gauge = find_gauge(name);
  return gauge && info(*gauge).owner == Owner::Device;
}

reports::Report answer(Input& input) {
  const auto slow = parse_slow_criterion(input.arguments());
  const Criterion criterion =
      slow ? Criterion{slow->name}
           : parse_criterion(input.arguments(),
                             {"raw_ber", "effective_ber", "symbol_ber", "temperature", "light"});
  const size_t limit = input.limit(20);
  const Period period = input.source().recorded_part(input.period());
  const Scope scope = scope_for(input, period);
  if (scope.size() == 0 && (input.arguments().has("tier") || input.arguments().has("uplinks"))) {
    throw UsageError("no port fits --tier and --uplinks. 'perfmgr-query verify' lists the tiers.");
  }
  const bool of_devices = is_device_gauge(criterion.name);
  const Groups groups =
      parse_groups(input.arguments(), scope, of_devices ? Per::Switch : Per::Port);
  note_health_mode(input.source(), criterion.counters);
  reports::Report report = report_about(period);
  report.summary = fmt::format(
      "Top of {} by {}, {}",
      reports::count_of(groups.size(),
                        input.arguments().get_or("per", of_devices ? "switch" : "port")),
      criterion.name, reports::period_text(period));
  Ranking ranking =
      slow ? rank(groups, *slow, period, limit) : rank(groups, criterion, period, limit);
  if (!slow && (criterion.counters - kErrorCounters).empty() &&
      input.source().status().run.mode == Mode::Health) {
    add_blind_spots(scope, criterion.counters, period, ranking);
  }
  if (criterion.name == "errors" && ranking.table.rows.empty() && lost_fec_blocks(scope, period)) {
    ranking.table.when_empty =
        "Only uncorrectable FEC blocks show errors; 'perfmgr-query errors' lists them.";
  }
  if (input.source().status().run.imported &&
      !old_counts(input.source(), scope.keys(), criterion.counters & kErrorCounters).empty()) {
    ranking.table.when_empty = "No growth is known.";
    ranking.notes.push_back(
        "Errors from before the first snapshot are not ranked; 'perfmgr-query errors' lists them.");
  }
  report.tables.push_back(std::move(ranking.table));
  report.notes = std::move(ranking.notes);
  return report;
}

}  // namespace

Command top_command() {
  return {
      .spec =
          {.name = "top",
           .summary = "The busiest, most stalled or most faulty ports",
           .positionals = {selector_argument()},
           .options = {since_option(),
                       until_option(),
                       by_option("Rank by"),
                       per_option(Per::Switch, "port"),
                       type_option(),
                       {"tier", "N",
                        "Only the switches of this tier: 1 for leaves, 2 for spines, 3 for cores"},
                       {.name = "uplinks",
                        .help = "Only the ports of switches that lead to a higher tier"},
                       limit_option("20")},
           .examples = {{"perfmgr-query top --per link", "The busiest cables of the last hour"},
                        {"perfmgr-query top --by stall --since 'yesterday 14:00' --until 15:00",
                         "Who was waiting then"},
                        {"perfmgr-query top 'node[001-064]' --by bytes --per host",
                         "A job's busiest hosts"}},
           .details = "Utilisation is that of the busier direction, against the rate that the "
                      "link had at the time. A link, host or switch ranks by its most stalled "
                      "port. --by also takes drops, raw_ber, effective_ber, symbol_ber, "
                      "temperature, light, and any detail counter or gauge. A gauge of a whole "
                      "device ranks switches."},
      .answer = answer};
}

}  // namespace perfmgr::commands
