#include "perfmgr/commands/tables/ranking.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "perfmgr/reports/cell_text.h"
#include "storage/granularity.h"
#include "storage/status.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr CounterSet kShownCounters =
    kByteCounters | kErrorCounters | CounterSet{Counter::XmitWait};

std::vector<Field> fields_for(const Criterion& criterion, Per per) {
  const Audience lost = criterion.name == "stall" ? Audience::All : Audience::Programs;
  std::vector<Field> fields{
      covered_field(),
      total_field(Counter::XmitBytes).shown_to(Audience::Programs),
      total_field(Counter::RcvBytes).shown_to(Audience::Programs),
      rate_field(Counter::XmitBytes),
      utilisation_field(Counter::XmitBytes),
      rate_field(Counter::RcvBytes),
      utilisation_field(Counter::RcvBytes),
      peak_field(),
      stall_field().shown_to(per == Per::Port ? Audience::All : Audience::Programs),
      stalled_seconds_field().shown_to(lost),
      lost_bandwidth_field().shown_to(lost),
      errors_field()};
  if (per != Per::Port) fields.insert(fields.end() - 3, worst_stall_field());
  for (const Field& extra : criterion.extra_fields) {
    std::erase_if(fields, [&](const Field& field) { return field.column.key == extra.column.key; });
    fields.insert(fields.begin() + 1, extra);
  }
  return fields;
}

// Groups' usage over the period with every counter that is shown, each measured once.
class Finalists {
 public:
  Finalists(const Groups& groups, const Criterion& criterion, Period period)
      : groups_(groups), counters_(kShownCounters | criterion.counters), period_(period) {}

  void add(std::vector<size_t> chosen) {
    std::erase_if(chosen, [&](size_t group) { return usages.contains(group); });
    if (chosen.empty()) return;
    measure(groups_, chosen, counters_, period_,
            [&](size_t group, const Usage& usage) { usages.emplace(group, usage); });
  }

  std::map<size_t, Usage> usages;

 private:
  const Groups& groups_;
  CounterSet counters_;
  Period period_;
};

// The period's edges take decoding samples, while whole five minutes come from rollups. So a sum is
// first taken over a period that much longer, and that bound rules most groups out. Returns those
// besides the finalists that can still be among the `limit` highest, or that the notes may count.
std::vector<size_t> contenders(const Groups& groups, const Criterion& criterion, Period period,
                               size_t limit, Finalists& finalists) {
  Source& source = groups.scope().source();
  constexpr Milliseconds kBucket = storage::kFiveMinutes.width;
  std::vector<size_t> all(groups.size());
  std::iota(all.begin(), all.end(), size_t{0});
  const auto& samples = source.status().samples;
  if (!criterion.is_sum || limit == 0 || groups.size() / 10 <= limit ||
      period.length() < 4 * kBucket || !samples || period.since < samples->since) {
    return all;
  }
  const Period outer = source.recorded_part(
      {storage::round_down(period.since, kBucket), storage::round_up(period.until, kBucket)});
  if (outer == period) return all;

  std::vector<double> bounds(groups.size());
  std::vector<bool> doubtful(groups.size());
  measure(groups, all, criterion.counters, outer, [&](size_t group, const Usage& usage) {
    const Cell bound = criterion.score(usage);
    bounds[group] = bound.number().value_or(0);
    doubtful[group] = !bound.known() || bound.marks.saturated || bound.marks.partial;
  });
  std::vector<size_t> leaders(limit + limit / 2);
  std::ranges::partial_sort_copy(all, leaders,
                                 [&](size_t a, size_t b) { return bounds[a] > bounds[b]; });
  finalists.add(leaders);
  std::vector<double> scores;
  for (const auto& [group, usage] : finalists.usages)
    scores.push_back(criterion.score(usage).number().value_or(0));
  std::ranges::sort(scores, std::greater());
  const double to_beat = scores[limit - 1];
  std::erase_if(all, [&](size_t group) {
    return finalists.usages.contains(group) ||
           (!doubtful[group] && (bounds[group] < to_beat || bounds[group] == 0));
  });
  return all;
}

}  // namespace

Ranking rank(const Groups& groups, const Criterion& criterion, Period period, size_t limit) {
  Finalists finalists(groups, criterion, period);
  std::vector<size_t> order = contenders(groups, criterion, period, limit, finalists);
  std::vector<double> scores(groups.size());
  size_t stuck = 0, unknown = 0;
  // The worst cable is the likeliest to have filled its counters, so those rows follow the others.
  const bool of_errors = (criterion.counters - kErrorCounters).empty();
  constexpr double kJustAboveNone = 0.5;
  const auto judge = [&](size_t group, const Usage& usage) {
    const Cell score = criterion.score(usage);
    scores[group] = score.number().value_or(0);
    if (of_errors && score.marks.saturated) scores[group] = std::max(scores[group], kJustAboveNone);
    stuck += of_errors ? scores[group] == kJustAboveNone : score.stuck();
    unknown += !score.known() && !score.stuck() && (!usage.empty() || usage.has_silent_port());
  };
  measure(groups, order, criterion.counters, period, judge);
  for (const auto& [group, usage] : finalists.usages) {
    judge(group, usage);
    order.push_back(group);
  }
  std::vector<std::string> notes;
  if (stuck > 0) {
    notes.push_back(fmt::format("{}: {} with a stuck counter.",
                                of_errors ? "Ranked last, but perhaps the worst" : "Not ranked",
                                cell_text(stuck, Unit::Count)));
  }
  if (unknown > 0) {
    notes.push_back(fmt::format("Not ranked: {} with no record of {}.",
                                cell_text(unknown, Unit::Count), criterion.name));
  }
  std::erase_if(order, [&](size_t group) { return scores[group] <= 0; });
  const auto end = order.begin() + std::ptrdiff_t(std::min(limit, order.size()));
  std::partial_sort(order.begin(), end, order.end(), [&](size_t a, size_t b) {
    return std::pair(-scores[a], a) < std::pair(-scores[b], b);
  });
  order.erase(end, order.end());
  groups.scope().source().check_rows(order.size());

  const std::vector<Field> fields = fields_for(criterion, groups.per());
  Table table{.key = "top",
              .columns = groups.columns(),
              .when_empty = fmt::format("Nothing is known to have had any {}.", criterion.name)};
  append_columns(fields, table.columns);
  finalists.add(order);
  for (const size_t group : order) {
    append_cells(fields, finalists.usages.at(group), table.rows.emplace_back(groups.cells(group)));
  }
  return {std::move(table), std::move(notes)};
}

}  // namespace perfmgr::commands
