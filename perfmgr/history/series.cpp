#include "perfmgr/history/series.h"

#include <algorithm>

#include "perfmgr/history/fabric_sums.h"
#include "perfmgr/history/meter.h"
#include "perfmgr/history/unrecorded.h"

namespace perfmgr::history {
namespace {

using namespace std::chrono_literals;

// Points held at once, some 15 MB.
constexpr int64_t kMostPoints = 20'000;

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

  void read(const Meter& meter) {
    meter.steps(period_, query_.step, [&](size_t line, Period step, const Usage& usage) {
      usage_in(line, step) = usage;
    });
    const std::vector<SlowSeries> series = query_.choice.slow_series();
    if (series.empty()) return;
    meter.slow_parts(period_, query_.step, series,
                     [&](size_t line, size_t column, Time time, const SlowSummary& part) {
                       at(line, time).slow[column].add(part);
                     });
  }

  void read(const FabricSums& sums) {
    sums.read(period_, query_.step, query_.choice.swept(),
              [&](Period step) -> Usage& { return usage_in(0, step); });
  }

  std::span<const Point> line(size_t line) const {
    return std::span(points_).subspan(line * steps_, steps_);
  }

 private:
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

void read_series(const Groups& groups, const SeriesQuery& query, const PointVisitor& visit) {
  const Scope& scope = groups.scope();
  Source& source = scope.source();
  const Period period = query.period;
  HoleFinder holes(period, longest_interval(source, period), query.choice.slow_series().size(),
                   visit);
  const bool all_swept = groups.per() == Per::All && query.choice.slow_series().empty();
  const std::optional<FabricSums> sums =
      all_swept ? FabricSums::of(scope, period, query.choice.swept()) : std::nullopt;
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
      sums ? block.read(*sums) : block.read(Meter(groups, chosen, query.choice.swept()));
      for (size_t line = 0; line < chosen.size(); ++line) {
        for (const Point& point : block.line(line)) holes.add(chosen[line], point);
        if (until == period.until) holes.end_group(chosen[line]);
      }
      since = until;
    }
  }
}

}  // namespace perfmgr::history
