#include "perfmgr/sweep/evidence.h"

#include <algorithm>
#include <cmath>

#include "fabric/ceiling.h"

namespace perfmgr::sweep {
namespace {

using enum Counter;

// Of the data on a link, what one end may count and the other not.
constexpr double kDroppedShare = 0.02;

uint64_t growth(const PolledPort& port, Counter counter) {
  return port.reading.values[counter] - port.last.values[counter];
}

bool was_read_in_this_run(const PolledPort& port) { return port.last.instant != Instant::min(); }

bool has_wide_growth(const PolledPort& port) {
  return (port.reading.wide & port.last.wide).has(XmitBytes) && was_read_in_this_run(port);
}

Instant::duration longest_between_readings(const PolledPort& port) {
  return port.reading.instant - port.last.instant + port.spread + port.last_spread;
}

// The words that can have passed while only one end's readings saw them.
double unseen_words(const PolledPort& port, const PolledPort& far) {
  const auto skew = std::chrono::abs(port.reading.instant - far.reading.instant) + port.spread +
                    far.spread + std::chrono::abs(port.last.instant - far.last.instant) +
                    port.last_spread + far.last_spread + std::chrono::microseconds(100);
  return port.words_per_second * std::chrono::duration<double>(skew).count();
}

}  // namespace

bool outruns_link(const PolledPort& port) {
  if (!was_read_in_this_run(port)) return false;
  uint64_t words = 0;
  for (const Counter counter : (port.movement.grew & kDataCounters)) {
    words = std::max(words, growth(port, counter));
  }
  return !fits_link(words, port.words_per_second, longest_between_readings(port));
}

bool grew_unwitnessed(const PolledPort& port, Instant now) {
  constexpr Milliseconds kSameMoment{100};
  const Reading& reading = port.reading;
  if (has_wide_growth(port) && now - reading.instant <= kSameMoment) return false;
  const CounterSet grew = port.movement.grew;
  return !((grew & kErrorCounters) | at_ceiling(reading.values, grew, reading.wide)).empty();
}

bool can_witness(const PolledPort& port, const PolledPort& far) {
  return far.state == PolledPort::State::Done && port.words_per_second > 0 &&
         has_wide_growth(port) && has_wide_growth(far);
}

bool ends_disagree(const PolledPort& port, const PolledPort& far) {
  const double unseen = unseen_words(port, far);
  const auto differ = [&](const PolledPort& sender, const PolledPort& receiver) {
    const auto sent = double(growth(sender, XmitBytes));
    const auto received = double(growth(receiver, RcvBytes));
    return std::abs(sent - received) > unseen + kDroppedShare * std::min(sent, received);
  };
  return differ(port, far) || differ(far, port);
}

bool is_unmistakable(const PolledPort& port, const PolledPort* witness) {
  // Another port's counters would have to match to three digits, in both directions.
  constexpr double kMargin = 1000;
  if (!has_wide_growth(port) || port.words_per_second == 0) return false;
  const bool witnessed = witness && can_witness(port, *witness) && !ends_disagree(port, *witness);
  const auto stands_out = [&](Counter counter) {
    const auto grown = double(growth(port, counter));
    const double leeway =
        witnessed
            ? unseen_words(port, *witness) + kDroppedShare * grown
            : std::max(grown, capacity(port.words_per_second, longest_between_readings(port)));
    return double(port.last.values[counter]) >= kMargin * leeway;
  };
  return stands_out(XmitBytes) && stands_out(RcvBytes);
}

}  // namespace perfmgr::sweep
