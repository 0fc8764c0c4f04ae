#include "perfmgr/commands/report/uplink_load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/units.h"
#include "fabric/tier.h"
#include "perfmgr/history/meter.h"
#include "perfmgr/history/step.h"
#include "perfmgr/history/unrecorded.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::commands {
namespace {

using namespace history;
using namespace reports;

// Steps of five minutes over a day, unless the fabric is too large to read so many in time.
constexpr uint64_t kMostSteps = 288, kLeastSteps = 24, kMostPortSteps = 500'000;
constexpr double kNearlyFull = 0.7, kLargeChange = 0.2;

// Loads of a switch or a tier, one for each step.
struct Loads {
  std::vector<double> values;
  bool partial = false;

  Cell percentile() {
    if (values.empty()) return {};
    const auto rank = values.begin() + std::lround(std::ceil(0.95 * double(values.size()))) - 1;
    std::ranges::nth_element(values, rank);
    return Cell(*rank).with(Marks{.partial = partial});
  }
};

struct PeriodLoads {
  std::vector<Loads> switches;  // by group
  std::map<unsigned, Loads> tiers;
};

class UplinkMeter {
 public:
  explicit UplinkMeter(const Groups& groups) : groups_(groups), all_(groups.size()) {
    std::iota(all_.begin(), all_.end(), size_t{0});
    const Scope& scope = groups.scope();
    const std::vector<unsigned> of_node = tiers(scope.topology());
    for (const size_t group : all_) {
      tiers_.push_back(of_node[*scope.topology().position(node(group))]);
      double& capacity = capacities_.emplace_back();
      for (const uint32_t i : groups.members(group))
        capacity += scope.port(i).rate.data_bytes_per_second();
    }
  }

  Guid node(size_t group) const { return groups_.scope().keys()[groups_.members(group)[0]].node; }
  unsigned tier(size_t group) const { return tiers_[group]; }

  // A load is that of the busier direction.
  PeriodLoads read(Period period, Milliseconds step) const {
    struct Sum {
      double up = 0, down = 0, capacity = 0;
    };
    PeriodLoads loads{std::vector<Loads>(all_.size())};
    std::map<std::pair<unsigned, Time>, Sum> sums;
    Meter(groups_, all_, kByteCounters)
        .steps(period, step, [&](size_t group, Period at, const Usage& usage) {
          const Cell up = usage.utilisation(Counter::XmitBytes),
                     down = usage.utilisation(Counter::RcvBytes);
          if (!up.known() || !down.known()) return;
          loads.switches[group].values.push_back(std::max(*up.number(), *down.number()));
          const bool partial = up.marks.saturated || down.marks.saturated;
          loads.switches[group].partial |= partial;
          loads.tiers[tiers_[group]].partial |= partial;
          Sum& sum = sums[{tiers_[group], at.since}];
          sum.up += *up.number() * capacities_[group];
          sum.down += *down.number() * capacities_[group];
          sum.capacity += capacities_[group];
        });
    for (const auto& [key, sum] : sums) {
      if (sum.capacity > 0)
        loads.tiers[key.first].values.push_back(std::max(sum.up, sum.down) / sum.capacity);
    }
    return loads;
  }

 private:
  const Groups& groups_;
  std::vector<size_t> all_;
  std::vector<unsigned> tiers_;
  std::vector<double> capacities_;
};

Table load_table(std::string key, Column first, std::string title) {
  return {.key = std::move(key),
          .columns = {std::move(first),
                      {"p95", Unit::Fraction, "load"},
                      {"p95_before", Unit::Fraction, "period before"}},
          .title = std::move(title)};
}

bool is_notable(const Row& row) {
  const auto now = row[1].number(), before = row[2].number();
  return now && (*now >= kNearlyFull || (before && std::abs(*now - *before) >= kLargeChange));
}

std::string load_text(const Row& row) {
  const std::string now = cell_text(row[1], Unit::Fraction);
  return row[2].known() ? fmt::format("{} (was {})", now, cell_text(row[2], Unit::Fraction)) : now;
}

}  // namespace

UplinkLoad uplink_load(Source& source, Period period) {
  UplinkLoad load{
      .tiers = load_table("uplink_tiers", {"tier"}, "Uplink load by tier (95th percentile)"),
      .leaves = load_table("uplink_leaves", {"", Unit::Port, "leaf"}, "The busiest leaves")};
  Question question{.period = period, .uplinks = true};
  const Scope scope(source, question);
  const Groups groups(scope, Per::Switch);
  if (groups.size() == 0 || !is_tree(scope.topology(), tiers(scope.topology()))) {
    load.sentence = "The fabric has no uplinks, since it is no tree of several tiers.";
    return load;
  }
  load.sentence = "The load on uplinks is unknown: their traffic was not recorded.";
  if (!longest_interval(source, period)) return load;

  const Period kept = source.recorded().value_or(period);
  const Period earlier = overlap({period.since - period.length(), period.since}, kept);
  const bool has_earlier = earlier.since < earlier.until && longest_interval(source, earlier);
  question.period = has_earlier ? hull(earlier, period) : overlap(period, kept);
  question.points =
      std::clamp(kMostPortSteps / scope.size(), kLeastSteps, kMostSteps) *
      (has_earlier ? double(question.period.length().count()) / double(period.length().count())
                   : 1);
  load.step = choose_step(source, question, scope.size(), groups.size());
  const UplinkMeter meter(groups);
  PeriodLoads now = meter.read(period, load.step);
  PeriodLoads before =
      has_earlier ? meter.read(earlier, load.step) : PeriodLoads{std::vector<Loads>(groups.size())};
  if (now.tiers.empty()) return load;

  std::vector<std::string> parts;
  for (auto& [tier, loads] : now.tiers) {
    load.tiers.rows.push_back({tier, loads.percentile(), before.tiers[tier].percentile()});
    parts.push_back(fmt::format("tier {} {}", tier, load_text(load.tiers.rows.back())));
  }
  std::vector<Row>& leaves = load.leaves.rows;
  for (const size_t group : groups.by_name()) {
    if (meter.tier(group) != kLeafTier) continue;
    leaves.push_back({scope.names().named(PortKey{meter.node(group), 0}),
                      now.switches[group].percentile(), before.switches[group].percentile()});
  }
  std::ranges::stable_sort(leaves, std::greater(), [](const Row& row) { return row[1].number(); });
  load.notable =
      std::ranges::any_of(leaves, is_notable) || std::ranges::any_of(load.tiers.rows, is_notable);
  if (!leaves.empty()) {
    parts.push_back(fmt::format("busiest leaf {} {}", cell_text(leaves[0][0], Unit::Port),
                                load_text(leaves[0])));
  }
  load.sentence = fmt::format(
      "Uplink load, as the 95th percentile of {} means: {}.{}", format_duration(load.step),
      fmt::join(parts, ", "),
      before.tiers.begin()->second.values.empty() ? " The period before was not recorded." : "");
  return load;
}

}  // namespace perfmgr::commands
