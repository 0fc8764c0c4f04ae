#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "fabric/summary.h"
#include "perfmgr/analysis/link_graph.h"

namespace perfmgr::analysis {

// Fails every comparison, so what is unknown never passes for full, stalled or idle.
inline constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
inline bool known(double value) { return !std::isnan(value); }
inline float or_zero(float value) { return known(value) ? value : 0; }

// Flow-control packets and gaps keep a saturated link a few percent below its data rate.
inline constexpr float kFull = 0.9F;
// Any busy port waits now and then; less than this is not back-pressure.
inline constexpr float kStalled = 0.02F;
// Below this, a link carries housekeeping alone.
inline constexpr float kIdle = 0.002F;

// What a link did in one step of time.
struct Load {
  float bytes = kUnknown;  // a second
  float utilisation = kUnknown;
  float peak = kUnknown;             // the utilisation of its busiest sample
  float stall = kUnknown;            // the part of the time with data to send and no credit
  float errors = 0;                  // a second, of the physical kind, at either end of the cable
  uint8_t stuck_error_counters = 0;  // of that kind
  bool sampled = false;              // at either end, even if every counter was stuck
  bool unbroken = false;             // its own port was read all through the step

  bool full() const { return utilisation >= kFull; }
  bool stalled() const { return stall >= kStalled; }
  bool active() const { return utilisation >= kIdle; }
  // The part of the time in which it had something to send.
  float busy() const { return or_zero(utilisation) + or_zero(stall); }
};

// The whole fabric in one step of time.
struct Frame {
  Period period;
  std::vector<Load> loads;  // by LinkId

  const Load& operator[](LinkId id) const { return loads[id]; }
  float seconds() const { return float(seconds_in(period.length())); }
};

inline constexpr CounterSet kFrameCounters =
    kPhysicalErrors | CounterSet{Counter::XmitBytes, Counter::RcvBytes, Counter::XmitWait};

// Sets the loads of the subgraph, from summaries that are parallel to its ends.
void measure(const LinkGraph& graph, const Subgraph& subgraph, Period period,
             std::span<const Summary> summaries, Frame& frame);

}  // namespace perfmgr::analysis
