#include "perfmgr/history/usage.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "storage/fabric_sum.h"

namespace perfmgr::history {

using reports::Cell;
using reports::Marks;

namespace {

// Visits the load at each rate. The fastest is given the peaks of the whole: if they were reached
// at a slower rate, they count for more there.
void for_each_rate(std::span<const Stretch> stretches, const auto& visit) {
  for (const Stretch& stretch : stretches) {
    auto rest = storage::LoadSum::of(stretch.summary);
    for (const ScaledLoad& part : stretch.slower) {
      visit(part.load, part.scale);
      rest.covered -= part.load.covered;
      rest.wait_ticks -= part.load.wait_ticks;
    }
    if (stretch.slower.empty() || rest.covered > Milliseconds()) visit(rest, stretch.scale);
  }
}

// The sample in which a link came back slower is set against the new rate, though its bytes may
// have passed at the old one.
Cell at_most_full(Cell utilisation) {
  if (utilisation.marks.gap && utilisation.number() > 1.0) {
    utilisation.value = 1.0;
    utilisation.marks.estimate = true;
  }
  return utilisation;
}

}  // namespace

void Usage::add(std::span<const Stretch> stretches, CounterSet counters, Milliseconds expected) {
  Milliseconds covered{};
  for (const Stretch& stretch : stretches) covered += stretch.summary.covered;
  const double seconds = seconds_in(covered);
  constexpr size_t kDrops = index(Counter::LinkDowned);
  const reports::Integer far_drops = one_link_ ? std::exchange(totals_[kDrops], 0) : 0;
  const double far_drop_rate = one_link_ ? std::exchange(rates_[kDrops], 0) : 0;
  for (const Stretch& stretch : stretches) {
    const Summary& summary = stretch.summary;
    known_ |= summary.known & counters;
    unknown_ |= (summary.unknown - summary.saturated) & counters;
    cleared_ |= summary.cleared & counters;
    saturated_ |= summary.saturated & counters;
    gap_ |= summary.gap;
    for (const Counter counter : summary.known& counters) {
      if (summary.sums[counter] == 0) continue;
      totals_[index(counter)] += shown_count(counter, summary.sums[counter]);
      rates_[index(counter)] +=
          double(shown_count(counter, 1)) * double(summary.sums[counter]) / seconds;
    }
  }
  totals_[kDrops] = std::max(totals_[kDrops], far_drops);
  rates_[kDrops] = std::max(rates_[kDrops], far_drop_rate);
  covered_ = std::max(covered_, covered);
  short_of_time_ |= covered < expected;
  if (!(counters & kByteCounters).empty()) add_load(stretches, seconds);
  if (counters.has(Counter::XmitWait)) add_stall(stretches, seconds);
}

void Usage::add(const storage::FabricSum& sum, CounterSet counters, Milliseconds expected) {
  silent_ports_ |= sum.partial();
  if (sum.amounts.port_seconds == 0) return;
  known_ |= sum.known & counters;
  unknown_ |= sum.unknown & counters;
  cleared_ |= sum.cleared & counters;
  saturated_ |= sum.saturated & counters;
  gap_ |= sum.gap;
  const storage::FabricSum::Amounts within = sum.within_sweeps();
  for (const Counter counter : counters) {
    const size_t i = index(counter);
    totals_[i] += shown_count(counter, 1) * reports::Integer(sum.totals[i]);
    rates_[i] += double(shown_count(counter, 1)) * within.counts[i] / sum.seconds;
  }
  const Milliseconds covered(std::llround(sum.seconds * 1000));
  covered_ = std::max(covered_, covered);
  short_of_time_ |= covered < expected;
  unknown_rate_ |= sum.unknown_rate;
  capacity_ += within.capacity_bytes / sum.seconds;
  peak_utilisation_ = std::max(peak_utilisation_, sum.peak_utilisation);
  stall_estimated_ |= sum.stall_estimated;
  stall_ports_ += within.port_seconds / sum.seconds;
  stall_sum_ += within.stalled_seconds / sum.seconds;
  stalled_seconds_ += sum.amounts.stalled_seconds;
  lost_bytes_per_second_ += within.lost_bytes / sum.seconds;
  // Once it is not a number, std::max leaves it so.
  worst_stall_ =
      sum.sweeps == 1 || sum.peak_stall == 0 ? std::max(worst_stall_, sum.peak_stall) : NAN;
}

void Usage::add_load(std::span<const Stretch> stretches, double seconds) {
  for_each_rate(stretches, [&](const storage::LoadSum& load, const LinkScale& scale) {
    unknown_rate_ |= !scale.known();
    if (!scale.known()) return;
    capacity_ += scale.bytes_per_second * seconds_in(load.covered) / seconds;
    peak_utilisation_ =
        std::max(peak_utilisation_, scale.utilisation(std::max(load.peaks[0], load.peaks[1])));
  });
}

void Usage::add_stall(std::span<const Stretch> stretches, double seconds) {
  double stalled = 0;
  for_each_rate(stretches, [&](const storage::LoadSum& load, const LinkScale& scale) {
    const auto ticks = double(load.wait_ticks);
    unknown_rate_ |= scale.stall.seconds == 0;
    stall_estimated_ |= scale.stall.estimate && ticks > 0;
    stalled += scale.stalled_seconds(ticks);
    lost_bytes_per_second_ += scale.lost_bytes(ticks) / seconds;
  });
  ++stall_ports_;
  stalled_seconds_ += stalled;
  stall_sum_ += stalled / seconds;
  worst_stall_ = std::max(worst_stall_, stalled / seconds);
}

Marks Usage::marks(CounterSet counters) const {
  const bool known = !(known_ & counters).empty();
  // Much hardware has no QP1Dropped, and its errors are complete without it.
  const CounterSet needed =
      counters == kErrorCounters ? counters - CounterSet{Counter::Qp1Dropped} : counters;
  return {.cleared = !(cleared_ & counters).empty(),
          .saturated = !(saturated_ & counters).empty(),
          .partial = known && (silent_ports_ || !(known_ & unknown_ & needed).empty()),
          .gap = known && gap_};
}

Cell Usage::covered() const { return empty() ? Cell() : Cell(covered_); }

Cell Usage::total(Counter counter) const { return total(CounterSet{counter}); }

Cell Usage::total(CounterSet counters) const {
  Cell cell;
  cell.marks = marks(counters);
  if ((known_ & counters).empty()) return cell;
  reports::Integer sum = 0;
  for (const Counter counter : counters) sum += totals_[index(counter)];
  cell.value = sum;
  cell.marks.partial |= short_of_time_;
  return cell;
}

Cell Usage::rate(Counter counter) const {
  return (known_.has(counter) ? Cell(rates_[index(counter)]) : Cell()).with(marks({counter}));
}

Cell Usage::scaled(CounterSet counters, double value, bool estimate) const {
  Cell cell;
  if (unknown_rate_) return cell;
  cell.marks = marks(counters);
  if ((known_ & counters).empty()) return cell;
  cell.value = value;
  cell.marks.estimate = estimate || blurred_;
  return cell;
}

Cell Usage::utilisation(Counter direction) const {
  return at_most_full(scaled({direction}, rates_[index(direction)] / capacity_, false));
}

Cell Usage::peak_utilisation() const {
  return at_most_full(scaled(kByteCounters, peak_utilisation_, false));
}

Cell Usage::stall() const {
  return scaled({Counter::XmitWait}, stall_sum_ / stall_ports_, stall_estimated_);
}

Cell Usage::worst_stall() const {
  if (std::isnan(worst_stall_)) return {};
  return scaled({Counter::XmitWait}, worst_stall_, stall_estimated_);
}

Cell Usage::stalled_seconds() const {
  Cell cell = scaled({Counter::XmitWait}, stalled_seconds_, stall_estimated_);
  cell.marks.partial |= cell.known() && short_of_time_;
  return cell;
}

Cell Usage::lost_bytes_per_second() const {
  return scaled({Counter::XmitWait}, lost_bytes_per_second_, stall_estimated_);
}

}  // namespace perfmgr::history
