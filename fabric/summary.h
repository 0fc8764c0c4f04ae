#pragma once

#include "fabric/sample.h"

namespace perfmgr {

// The counters whose highest rate a summary keeps.
inline constexpr std::array kPeakCounters{Counter::XmitBytes, Counter::RcvBytes, Counter::XmitWait};

// One port's samples over a period, added up. With no samples, nothing is known.
struct Summary {
  Milliseconds covered{};  // the samples' durations; a mean rate is a sum divided by this
  CounterSet known;        // in at least one sample
  CounterSet unknown;      // in at least one sample
  CounterSet cleared;
  CounterSet saturated;
  bool gap = false;  // some of it was counted at unknown times, perhaps before the period
  std::array<float, kPeakCounters.size()> peaks{};  // per second, in the hardware's units
  Counts sums;

  // Whether the true sum may be higher.
  bool lower_bound(Counter counter) const {
    return (known & (unknown | cleared | saturated)).has(counter);
  }
  // Per second, in the hardware's units; none if the counter is not known.
  std::optional<double> mean_rate(Counter counter) const;
  std::optional<double> peak_rate(Counter counter) const;

  void add(const Sample& sample);
  void add(const Summary& other);
  bool operator==(const Summary&) const = default;
};

}  // namespace perfmgr
