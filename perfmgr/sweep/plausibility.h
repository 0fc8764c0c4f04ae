#pragma once

#include "fabric/sweep_record.h"

// Whether readings can be what they claim to be.
namespace perfmgr::sweep {

inline constexpr CounterSet kDataCounters{Counter::XmitBytes, Counter::RcvBytes};

// An adapter may leave these at 0 in 64 bits while they count in PortCounters.
inline constexpr CounterSet kMayBeDead{Counter::SymbolErrors, Counter::LinkDowned};

constexpr CounterSet recorded_in(Mode mode) {
  return mode == Mode::Health ? kErrorCounters : kSweptCounters;
}

// The most that a link can carry in that time, at so many words a second.
double capacity(double words_per_second, Instant::duration time);

// Whether a link could carry so much in that time. True if its speed, in words a second, is 0.
bool fits_link(uint64_t words, double words_per_second, Instant::duration time);

// How a port's counters moved, among those that both readings took from the same attribute.
// One of kMayBeDead is also followed from 0 into 64 bits, since it was 0 in both widths.
struct Movement {
  CounterSet compared;
  CounterSet grew;
  CounterSet fell;

  Movement among(CounterSet some) const { return {compared & some, grew & some, fell & some}; }
};

// `before` is a Reading or a Tally.
template <typename Earlier>
Movement compare(const Earlier& before, const Reading& after) {
  CounterSet moved_source = (before.wide - after.wide) | (after.wide - before.wide);
  for (const Counter counter : (moved_source & after.wide & kMayBeDead)) {
    if (before.values[counter] == 0) moved_source = moved_source - CounterSet{counter};
  }
  const CounterSet compared = (before.present & after.present) - moved_source;
  uint32_t grew = 0, fell = 0;
  for (size_t i = 0; i < kSweptCount; ++i) {
    if (after.values.values[i] == before.values.values[i]) continue;  // as most errors are
    (after.values.values[i] > before.values.values[i] ? grew : fell) |= 1U << i;
  }
  return {compared, CounterSet::from_bits(grew) & compared, CounterSet::from_bits(fell) & compared};
}

// Whether several error counters leapt at once, as they do when a reply's data is noise.
bool errors_leapt(const Reading& before, const Reading& after, const Movement& movement);

}  // namespace perfmgr::sweep
