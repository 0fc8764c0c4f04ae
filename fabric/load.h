#pragma once

#include "fabric/counters.h"
#include "fabric/topology.h"

// What a port's counts mean: how full its link was, how long it waited, and what its cable did.
namespace perfmgr {

// What one tick of a port's PortXmitWait is worth.
struct StallScale {
  double lost_bytes = 0;
  double seconds = 0;    // 0 if the link's rate is unknown
  bool estimate = true;  // the device did not give its tick, or its ASIC's formula is not known
};

StallScale stall_scale(const Node& node, const Port& port);

// Turns a port's counts into parts of its link's capacity and time. It holds for one link rate.
struct LinkScale {
  double bytes_per_second = 0;  // the capacity in one direction; 0 if the rate is unknown
  StallScale stall;

  // The answers below mean nothing unless this is true.
  bool known() const { return bytes_per_second > 0; }
  double utilisation(double words_per_second) const {
    return words_per_second * kBytesPerWord / bytes_per_second;
  }
  // The time with data to send and no credit. Given ticks a second, it is the part of the time.
  double stalled_seconds(double ticks) const { return ticks * stall.seconds; }
  // What the port could have sent in that time.
  double lost_bytes(double ticks) const { return ticks * stall.lost_bytes; }
};

LinkScale link_scale(const Node& node, const Port& port);

// The errors for which the cable itself can be blamed.
inline constexpr CounterSet kPhysicalErrors{
    Counter::SymbolErrors, Counter::LinkErrorRecoveries,      Counter::LinkDowned,
    Counter::RcvErrors,    Counter::LocalLinkIntegrityErrors, Counter::ExcessiveBufferOverruns};

constexpr uint64_t physical_errors(const Counts& counts) {
  uint64_t errors = 0;
  for (const Counter counter : kPhysicalErrors) errors += counts[counter];
  return errors;
}

}  // namespace perfmgr
