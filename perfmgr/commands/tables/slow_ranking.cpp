#include "perfmgr/commands/tables/slow_ranking.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "perfmgr/commands/cables/cable_table.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;
using Score = SlowCriterion::Score;

// `sums` has the bits of a rate first, and otherwise everything in its last.
Cell score_of(const SlowCriterion& criterion, const std::array<SlowSummary, 2>& sums) {
  const SlowSummary& sum = sums[1];
  if (criterion.score == Score::Sum) return count_cell(sum);
  if (!sum.known) return {};
  if (criterion.score == Score::Rate) {
    return sums[0].sum > 0 ? Cell(double(sum.sum) / double(sums[0].sum)) : Cell();
  }
  return in_units(criterion.series.front().gauge(),
                  criterion.score == Score::Lowest ? sum.least : sum.greatest);
}

}  // namespace

std::optional<SlowCriterion> parse_slow_criterion(const Arguments& arguments) {
  const std::string name = lower_case(arguments.get_or("by", ""));
  const auto rate = [](std::string key, Counter errors) {
    return SlowCriterion{std::move(key), Score::Rate, {Counter::RcvBits, errors}};
  };
  if (name == "ber" || name == "raw_ber") return rate("raw_ber", Counter::RawBitErrors);
  if (name == "effective_ber") return rate(name, Counter::EffectiveBitErrors);
  if (name == "symbol_ber") return rate(name, Counter::PhySymbolErrors);
  if (name == "temperature") return {{name, Score::Highest, {Gauge::ModuleTemperature}}};
  if (name == "light") {
    const auto lanes = std::span(kModuleGauges).subspan(1, kModuleLanes);
    return {{name, Score::Lowest, {lanes.begin(), lanes.end()}}};
  }
  if (const auto gauge = find_gauge(name)) {
    // Little light, a slow fan and a short uptime are what is bad.
    const std::string_view unit = info(*gauge).unit;
    const bool lowest = unit == "dBm" || unit == "rpm" || *gauge == Gauge::Uptime;
    return {{name, lowest ? Score::Lowest : Score::Highest, {*gauge}}};
  }
  const auto counter = find_counter(name);
  if (!counter || !is_detail(*counter)) return {};
  return {{std::string(info(*counter).name), Score::Sum, {*counter}}};
}

Ranking rank(const Groups& groups, const SlowCriterion& criterion, Period period, size_t limit) {
  std::vector<size_t> order(groups.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::vector<std::array<SlowSummary, 2>> sums(groups.size());
  const bool is_rate = criterion.score == Score::Rate;
  Meter(groups, order, {})
      .slow_parts(period, Period::everything().length(), criterion.series,
                  [&](size_t group, size_t column, Time, const SlowSummary& part) {
                    sums[group][is_rate ? column : 1].add(part);
                  });
  std::vector<Cell> scores;
  size_t stuck = 0, unknown = 0;
  for (const auto& each : sums) {
    const Cell& score = scores.emplace_back(score_of(criterion, each));
    stuck += score.stuck();
    unknown += !score.known() && !score.stuck();
  }
  const bool counts = is_rate || criterion.score == Score::Sum;
  std::erase_if(order, [&](size_t group) {
    return !scores[group].known() || (counts && scores[group].number() == 0.0);
  });
  const double sign = criterion.score == Score::Lowest ? 1 : -1;
  std::ranges::stable_sort(order, {}, [&](size_t group) { return sign * *scores[group].number(); });
  order.resize(std::min(limit, order.size()));
  groups.scope().source().check_rows(order.size());

  Ranking ranking{
      {.key = "top",
       .columns = groups.columns(),
       .when_empty = fmt::format("Nothing is known to have had any {}.", criterion.name)}};
  if (is_rate) {
    add_rate_column(criterion.name, ranking.table.columns);
  } else {
    ranking.table.columns.push_back({criterion.name, counts ? Unit::Count : Unit::None});
    if (!counts) ranking.table.columns.push_back({"unit"});
  }
  for (const size_t group : order) {
    Row& row = ranking.table.rows.emplace_back(groups.cells(group));
    is_rate ? add_rate(scores[group].number(), row) : row.push_back(scores[group]);
    if (!counts) row.emplace_back(info(criterion.series.front().gauge()).unit);
  }
  if (stuck > 0) {
    ranking.notes.push_back(
        fmt::format("Not ranked: {} with a stuck counter.", cell_text(stuck, Unit::Count)));
  }
  if (unknown > 0) {
    ranking.notes.push_back(fmt::format("Not ranked: {} with no record of {}.",
                                        cell_text(unknown, Unit::Count), criterion.name));
  }
  return ranking;
}

}  // namespace perfmgr::commands
