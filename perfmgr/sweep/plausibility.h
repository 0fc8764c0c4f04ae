#pragma once

#include "fabric/sample.h"

// Whether readings can be what they claim to be.
namespace perfmgr::sweep {

inline constexpr CounterSet kDataCounters{Counter::XmitBytes, Counter::RcvBytes};

// Whether a link could carry so much in that time. True if its speed, in words a second, is 0.
bool fits_link(uint64_t words, double words_per_second, Instant::duration time);

CounterSet at_ceiling(const Reading& reading, CounterSet among);

// How a port's counters moved, among those that both readings took from the same attribute.
struct Movement {
  CounterSet compared;
  CounterSet grew;
  CounterSet fell;
};

Movement compare(const Reading& before, const Reading& after);

// Whether several error counters leapt at once, as they do when a reply's data is noise.
bool errors_leapt(const Reading& before, const Reading& after, const Movement& movement);

// Whether data grew faster than the link can carry it. `slack` is the doubt in the two instants.
bool outruns_link(const Reading& before, const Reading& after, const Movement& movement,
                  double words_per_second, Instant::duration slack);

}  // namespace perfmgr::sweep
