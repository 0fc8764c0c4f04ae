#pragma once

#include <vector>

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

// The cumulative values in one of the attributes that are read off the fast path.
struct DetailReading {
  PortKey port;
  Time time;
  PmaAttribute attribute{};
  bool rs_fec = false;  // which layout PortExtendedSpeedsCounters had
  std::vector<uint64_t> values;

  bool operator==(const DetailReading&) const = default;
};

// Growth of one of the counters that are read off the fast path. Kept only when there was some.
struct DetailSample {
  PortKey port;
  Time time;
  Milliseconds duration{};
  Counter counter{};
  bool cleared = false;
  bool saturated = false;
  uint64_t delta = 0;

  bool operator==(const DetailSample&) const = default;
};

}  // namespace perfmgr
