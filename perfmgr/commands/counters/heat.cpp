#include <algorithm>
#include <limits>

#include "base/units.h"
#include "fabric/host.h"
#include "fabric/tier.h"
#include "perfmgr/commands/command.h"
#include "perfmgr/commands/tables/criterion.h"
#include "perfmgr/commands/tables/reading.h"
#include "perfmgr/history/counter_choice.h"
#include "perfmgr/history/downtime.h"
#include "perfmgr/history/events.h"
#include "perfmgr/history/meter.h"
#include "perfmgr/history/step.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/granularity.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

constexpr size_t kMostCells = 1'000'000;

// The groups' figures in each step.
struct Grid {
  Period period;
  Milliseconds step;
  std::vector<std::vector<Cell>> rows;

  Time first() const { return storage::round_down(period.since, step); }
  size_t column(Time time) const { return (std::max(time, first()) - first()) / step; }
  Time middle(size_t column) const {
    const Time start = first() + int64_t(column) * step;
    const Period part = overlap({start, start + step}, period);
    return part.since + part.length() / 2;
  }
  size_t width() const { return column(period.until - Milliseconds(1)) + 1; }
};

class Heat {
 public:
  Heat(Input& input, const Criterion& criterion, Period period)
      : input_(input),
        criterion_(criterion),
        period_(period),
        far_ends_(input.arguments().has("far-ends")),
        scope_(far_ends_ ? Scope(input.source(), PeriodNames(input.source(), period))
                         : input.scope(period)),
        groups_(parse_groups(input.arguments(), scope_, Per::Port)),
        chosen_(groups_.by_name()) {
    if (const auto tier = input.number("tier")) keep_tier(*tier);
    if (far_ends_) cross_cables();
    matched_ = chosen_.size();
    if (const size_t limit = input.limit(64); matched_ > limit) keep_highest(limit);
  }

  size_t matched() const { return matched_; }

  Grid read() const {
    const Meter meter(groups_, chosen_, criterion_.counters);
    Grid grid{period_, choose_step(input_.source(), input_.question(period_), meter.ports(), 1)};
    if (grid.width() > kMostCells / std::max<size_t>(chosen_.size(), 1)) {
      throw UsageError("that is more than {}. Give a longer --step or a lower --limit.",
                       count_of(kMostCells, "cell"));
    }
    grid.rows.assign(chosen_.size(), std::vector<Cell>(grid.width()));
    meter.steps(period_, grid.step, [&](size_t row, Period step, const Usage& usage) {
      grid.rows[row][std::min(grid.column(step.since), grid.width() - 1)] = criterion_.score(usage);
    });
    return grid;
  }

  Table table(const Grid& grid) const {
    Table table{.key = "heat", .columns = groups_.columns(), .when_empty = "No ports."};
    table.columns.insert(
        table.columns.end(),
        {{"highest", criterion_.unit}, for_people("over time"), for_programs("readings")});
    std::vector<Cell> highest;
    double top = 0.01;  // so that noise stays flat
    for (const std::vector<Cell>& cells : grid.rows) {
      highest.push_back(std::ranges::max(cells, {}, &Cell::number));
      top = std::max(top, highest.back().number().value_or(0));
    }
    const Downtime downtime(scope_, chosen_ports());
    for (size_t i = 0; i < chosen_.size(); ++i) {
      std::vector<std::optional<double>> numbers;
      Words words;
      for (const Cell& cell : grid.rows[i]) {
        const Time time = grid.middle(numbers.size());
        const auto down = [&](size_t port) { return downtime.was_down(scope_.keys()[port], time); };
        const bool all_down =
            !cell.known() && std::ranges::all_of(groups_.members(chosen_[i]), down);
        numbers.push_back(cell.number());
        words.push_back(all_down ? "down" : reading_word(cell));
      }
      Row& row = table.rows.emplace_back(groups_.cells(chosen_[i]));
      row.insert(row.end(), {highest[i], sparkline(numbers, top), std::move(words)});
    }
    return table;
  }

 private:
  std::vector<uint32_t> chosen_ports() const {
    std::vector<uint32_t> ports;
    for (const size_t group : chosen_) {
      const std::span<const uint32_t> members = groups_.members(group);
      ports.insert(ports.end(), members.begin(), members.end());
    }
    return ports;
  }

  void keep_tier(uint64_t wanted) {
    if (input_.arguments().has("selector") || groups_.per() == Per::Link) {
      throw UsageError(
          "--tier chooses the ports by itself. Leave out the selector and --per link.");
    }
    const std::vector<unsigned> tier = tiers(scope_.topology());
    std::erase_if(chosen_, [&](size_t group) {
      const Node& node = scope_.node(groups_.members(group)[0]);
      return wanted == 0 ? !in_host(node.type)
                         : tier[*scope_.topology().position(node.guid)] != wanted;
    });
  }

  // The scope is the whole fabric, and each group is one port.
  void cross_cables() {
    if (groups_.per() != Per::Port) throw UsageError("--far-ends shows ports. Leave out --per.");
    const Scope near = input_.scope(period_);
    const auto position_of = [&](size_t group) { return groups_.members(group)[0]; };
    std::vector<size_t> group_at(scope_.size()), far_ends;
    for (size_t group = 0; group < groups_.size(); ++group) group_at[position_of(group)] = group;
    for (const size_t group : chosen_) {
      const std::optional<size_t> far = scope_.far_end(position_of(group));
      if (far && near.find(scope_.keys()[position_of(group)])) far_ends.push_back(group_at[*far]);
    }
    chosen_ = std::move(far_ends);
  }

  // The chosen rows that have a port of --keep, or the far end of one.
  std::vector<size_t> rows_to_keep() const {
    const std::optional<std::string> selector = input_.arguments().get("keep");
    if (!selector) return {};
    const std::vector<naming::Selection> wanted = match(input_.source(), *selector, period_).ports;
    const auto is_wanted = [&](size_t position) {
      return concerns({.subject = scope_.keys()[position], .other = scope_.port(position).far_end},
                      wanted);
    };
    std::vector<size_t> kept = chosen_;
    std::erase_if(kept, [&](size_t group) {
      return std::ranges::none_of(groups_.members(group), is_wanted);
    });
    return kept;
  }

  // They stay in the order of their names.
  void keep_highest(size_t limit) {
    std::vector<double> scores(groups_.size());
    measure(groups_, chosen_, criterion_.counters, period_, [&](size_t group, const Usage& usage) {
      scores[group] = criterion_.score(usage).number().value_or(-1);
    });
    const std::vector<size_t> kept = rows_to_keep();
    for (const size_t group : kept) scores[group] = std::numeric_limits<double>::infinity();
    std::vector<size_t> ranked = chosen_;
    std::ranges::stable_sort(ranked, std::greater(), [&](size_t group) { return scores[group]; });
    ranked.resize(limit);
    std::ranges::sort(ranked);
    std::erase_if(chosen_,
                  [&](size_t group) { return !std::ranges::binary_search(ranked, group); });
    const size_t named = std::min(kept.size(), limit);
    input_.source().note(fmt::format(
        "Of {}, these are {}the {} with the highest {} over the period.", count_of(matched_, "row"),
        named ? fmt::format("{} singled out, and ", named) : "", limit - named, criterion_.name));
  }

  Input& input_;
  const Criterion& criterion_;
  Period period_;
  bool far_ends_;
  Scope scope_;
  Groups groups_;
  std::vector<size_t> chosen_;
  size_t matched_ = 0;
};

Report answer(Input& input) {
  const Criterion criterion = parse_criterion(input.arguments());
  const Period period = input.source().recorded_part(input.period());
  note_health_mode(input.source(), criterion.counters);
  const Heat heat(input, criterion, period);
  const Grid grid = heat.read();
  Report report = report_about(period);
  report.summary = fmt::format("By {}, {}, in steps of {}", criterion.name, period_text(period),
                               format_duration(grid.step));
  report.add_fact(for_programs("first_step"), grid.first());
  report.add_fact(for_programs("step_seconds"), grid.step);
  report.add_fact(for_programs("matched"), heat.matched());
  report.tables.push_back(heat.table(grid));
  return report;
}

}  // namespace

Command heat_command() {
  return {.spec = {.name = "heat",
                   .summary = "One figure of many ports against time",
                   .positionals = {selector_argument()},
                   .options = {since_option(),
                               until_option(),
                               {"tier", "N", "A whole tier: 0 is the hosts, 1 their switches"},
                               {"far-ends", "", "Show the ports at the other ends of their cables"},
                               {"keep", "SELECTOR", "Show these ports whatever --limit leaves out"},
                               skip_unknown_option(),
                               by_option("Show"),
                               per_option(Per::Switch, "port"),
                               step_option("column"),
                               points_option("column"),
                               limit_option("64")},
                   .examples = {{"perfmgr-query heat leaf07 --by stall",
                                 "When a switch's ports waited"},
                                {"perfmgr-query heat --tier 2 --per switch",
                                 "Whether the spines share the load"}}},
          .answer = answer};
}

}  // namespace perfmgr::commands
