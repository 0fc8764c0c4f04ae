#include "perfmgr/history/series.h"

#include <algorithm>

#include "perfmgr/history/meter.h"
#include "perfmgr/history/unrecorded.h"
#include "storage/granularity.h"
#include "storage/reader.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

// Points held at once, some 15 MB.
constexpr int64_t kMostPoints = 20'000;

// Stored sums cannot say which port stalled most, so they are used only where they save time.
constexpr size_t kFewestPortsForSums = 4096;
constexpr double kFewestReadsForSums = 2e6;

bool is_whole_fabric(const Groups& groups) {
  return groups.per() == Per::All && !groups.scope().has_selectors();
}

bool wants_sums(const Groups& groups, const SeriesQuery& query) {
  const size_t ports = groups.scope().size();
  const Milliseconds interval = groups.scope().source().status().run.interval;
  const bool rolled_up = query.step % storage::finest_rollup(interval) == 0ms;
  const int64_t reads = query.period.length() / (rolled_up ? query.step : interval);
  return is_whole_fabric(groups) &&
         (ports >= kFewestPortsForSums || double(ports) * double(reads) >= kFewestReadsForSums);
}

// Passes on the points that have samples, with one point for each hole between them.
class HoleFinder {
 public:
  HoleFinder(Period period, std::optional<Milliseconds> interval, size_t slow_series,
             const PointVisitor& visit)
      : period_(period),
        interval_(interval),
        slow_series_(slow_series),
        visit_(visit),
        reached_(period.since) {}

  void add(size_t group, const Point& point) {
    if (point.usage.empty() && std::ranges::all_of(point.slow, &SlowSummary::empty)) return;
    hole_until(group, point.period.since);
    visit_(group, point);
    reached_ = point.period.until;
  }

  void end_group(size_t group) {
    hole_until(group, period_.until);
    reached_ = period_.since;
  }

 private:
  // A step may fall between two readings without any having been missed.
  void hole_until(size_t group, Time until) {
    if (!interval_ || until - reached_ <= *interval_) return;
    visit_(group, {.period = {reached_, until}, .slow = std::vector<SlowSummary>(slow_series_)});
  }

  Period period_;
  std::optional<Milliseconds> interval_;  // none if samples are stored only when errors grow
  size_t slow_series_;
  const PointVisitor& visit_;
  Time reached_;
};

// The points of some groups over some steps.
class Block {
 public:
  Block(const SeriesQuery& query, size_t lines, Period period)
      : query_(query),
        period_(period),
        first_step_(step_of(period.since)),
        steps_(step_of(period.until - 1ms) - first_step_ + 1),
        points_(lines * steps_,
                {.slow = std::vector<SlowSummary>(query.choice.slow_series().size())}) {
    for (size_t i = 0; i < points_.size(); ++i) {
      const Time start((first_step_ + int64_t(i % steps_)) * query.step);
      points_[i].period = {std::max(start, period.since),
                           std::min(start + query.step, period.until)};
    }
  }

  void read(const Groups& groups, std::span<const size_t> chosen, bool from_sums) {
    const auto left = from_sums ? read_sums(groups.scope()) : std::vector{period_};
    const std::vector<SlowSeries> series = query_.choice.slow_series();
    if (left.empty() && series.empty()) return;
    const Meter meter(groups, chosen, query_.choice.swept());
    for (const Period part : left) {
      meter.steps(part, query_.step, [&](size_t line, Period step, const Usage& usage) {
        usage_in(line, step) = usage;
      });
    }
    if (series.empty()) return;
    meter.slow_parts(period_, query_.step, series,
                     [&](size_t line, size_t column, Time time, const SlowSummary& part) {
                       at(line, time).slow[column].add(part);
                     });
  }

  std::span<const Point> line(size_t line) const {
    return std::span(points_).subspan(line * steps_, steps_);
  }

 private:
  // Returns what must be read port by port after all.
  std::vector<Period> read_sums(const Scope& scope) {
    constexpr size_t kMostPasses = 4;
    Source& source = scope.source();
    const Milliseconds interval = longest_interval(source, period_).value_or(period_.length());
    std::array<bool, storage::FabricSums().size()> in_scope{};
    for (size_t i = 0; i < scope.size(); ++i) in_scope[size_t(scope.node(i).type)] = true;
    const auto add = [&](Period step, const storage::FabricSums& sums) {
      for (size_t type = 0; type < sums.size(); ++type) {
        if (!in_scope[type]) continue;
        usage_in(0, step).add(sums[type], query_.choice.swept(), step.length() - 2 * interval);
      }
    };
    const auto [coverage, unsummed] = source.reader().fabric_sums(period_, query_.step, add);
    source.note(coverage, period_);
    if (unsummed.size() <= kMostPasses) return unsummed;
    return {hull(unsummed.front(), unsummed.back())};
  }

  int64_t step_of(Time time) const { return time.time_since_epoch() / query_.step; }
  Point& at(size_t line, Time time) {
    return points_[line * steps_ +
                   std::clamp<int64_t>(step_of(time) - first_step_, 0, int64_t(steps_) - 1)];
  }
  // A rollup can reach beyond the period that was asked about, and its row must say so.
  Usage& usage_in(size_t line, Period read) {
    Point& point = at(line, read.since);
    point.period = hull(point.period, read);
    return point.usage;
  }

  const SeriesQuery& query_;
  Period period_;
  int64_t first_step_;
  size_t steps_;
  std::vector<Point> points_;
};

}  // namespace

size_t ports_to_read(const Groups& groups, const Question& question) {
  const Scope& scope = groups.scope();
  const bool summed = is_whole_fabric(groups) &&
                      (scope.size() >= kFewestPortsForSums || question.step) &&
                      question.period.since >= scope.source().reader().fabric_sums_since();
  return summed ? 1 : scope.size();
}

void read_series(const Groups& groups, const SeriesQuery& query, const PointVisitor& visit) {
  const Scope& scope = groups.scope();
  Source& source = scope.source();
  const Period period = query.period;
  HoleFinder holes(period, longest_interval(source, period), query.choice.slow_series().size(),
                   visit);
  const bool from_sums = wants_sums(groups, query);
  const std::vector<size_t> order = groups.by_name();
  // Either all steps of several groups fit in a block, or one group takes several blocks.
  const int64_t most_points = kMostPoints / int64_t(1 + query.choice.slow_series().size() / 8);
  const size_t batch = std::max<int64_t>(1, most_points / (period.length() / query.step + 2));
  for (size_t first = 0; first < order.size(); first += batch) {
    const auto chosen = std::span(order).subspan(first, std::min(batch, order.size() - first));
    for (Time since = period.since; since < period.until;) {
      source.check();
      const Time until = std::min(
          Time((since.time_since_epoch() / query.step + most_points) * query.step), period.until);
      Block block(query, chosen.size(), {since, until});
      block.read(groups, chosen, from_sums);
      for (size_t line = 0; line < chosen.size(); ++line) {
        for (const Point& point : block.line(line)) holes.add(chosen[line], point);
        if (until == period.until) holes.end_group(chosen[line]);
      }
      since = until;
    }
  }
}

}  // namespace perfmgr::history
