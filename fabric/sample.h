#pragma once

#include "base/time.h"
#include "fabric/counters.h"
#include "fabric/identity.h"

namespace perfmgr {

// A port's cumulative counters, as the hardware gave them.
struct Reading {
  PortKey port;
  Time time;
  Instant instant;
  CounterSet present;
  CounterSet wide;  // those that came from PortCountersExtended
  Counts values;
};

// What a port counted between two readings. For each counter, one of these holds:
//
//   known  cleared  saturated
//   yes    no       no         the delta is exact
//   yes    yes      either     it was cleared from outside: the delta is a lower bound
//   yes    either   yes        it reached its ceiling: the delta is a lower bound
//   no     no       yes        it is stuck at its ceiling
//   no     no       no         the hardware lacks it, or it was not read
//
// Deltas that are not known are 0.
struct Sample {
  PortKey port;
  Time time;                // of the reading that ends it; it belongs to the period that has this
  Milliseconds duration{};  // at least 1; monotonic, so not always the difference of two times
  CounterSet known;
  CounterSet cleared;
  CounterSet saturated;
  bool gap = false;  // it spans missed sweeps, so it says nothing about a window inside it
  Counts deltas;

  bool operator==(const Sample&) const = default;
};

// What a detail counter counted between two slow readings, be it nothing. If it was cleared or is
// saturated, the delta is a lower bound.
struct DetailSample {
  PortKey port;
  Time time;
  Milliseconds duration{};
  Counter counter{};
  bool cleared = false;
  bool saturated = false;
  uint64_t delta = 0;

  // At its ceiling throughout, so that nothing is known of its growth.
  bool stuck() const { return saturated && !cleared && delta == 0; }
  bool operator==(const DetailSample&) const = default;
};

}  // namespace perfmgr
