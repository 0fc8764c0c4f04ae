#pragma once

#include <array>

#include "fabric/counters.h"
#include "fabric/incident.h"

namespace perfmgr::health {

// A counter, and the rule that judges its growth.
struct CountedBy {
  Counter counter;
  Rule rule;
  std::string_view noun;
  std::string_view old_name;  // as old error_thresholds files spell it
};

inline constexpr auto kCountedBy = [] {
  using enum Counter;
  return std::to_array<CountedBy>({
      {SymbolErrors, Rule::BitErrorRate, "symbol error", "SymbolErrors"},
      {FecUncorrectableBlocks, Rule::FecUncorrectable, "uncorrectable FEC block"},
      {LinkErrorRecoveries, Rule::LinkRecoveries, "link recovery event", "LinkRecovers"},
      {LinkDowned, Rule::Flapping, "time", "LinkDowned"},
      {RcvErrors, Rule::ReceiveErrors, "receive error", "RcvErrors"},
      {RcvRemotePhysicalErrors, Rule::RemotePhysicalErrors, "remote physical error",
       "RcvRemotePhysErrors"},
      {RcvSwitchRelayErrors, Rule::RelayErrors, "switch relay error", "RcvSwRelayErrors"},
      {XmitDiscards, Rule::Discards, "discard", "XmtDiscards"},
      {XmitConstraintErrors, Rule::ConstraintErrors, "transmit constraint error",
       "XmtConstraintErrors"},
      {RcvConstraintErrors, Rule::ConstraintErrors, "receive constraint error",
       "RcvConstraintErrors"},
      {LocalLinkIntegrityErrors, Rule::LinkIntegrity, "link integrity error",
       "LinkIntegrityErrors"},
      {ExcessiveBufferOverruns, Rule::BufferOverruns, "excessive buffer overrun",
       "ExcBufOverrunErrors"},
      {Vl15Dropped, Rule::Vl15Dropped, "dropped VL15 packet", "VL15Dropped"},
      {Qp1Dropped, Rule::Qp1Dropped, "dropped QP1 packet"},
  });
}();

// Null for a counter that no rule judges.
constexpr const CountedBy* counted_by(Counter counter) {
  for (const CountedBy& row : kCountedBy) {
    if (row.counter == counter) return &row;
  }
  return nullptr;
}

// Whether the rule has thresholds. The others judge a state.
constexpr bool counts(Rule rule) {
  for (const CountedBy& row : kCountedBy) {
    if (row.rule == rule) return true;
  }
  return false;
}

// What the cable itself can be blamed for.
inline constexpr CounterSet kPhysicalErrors{
    Counter::SymbolErrors, Counter::LinkErrorRecoveries,      Counter::LinkDowned,
    Counter::RcvErrors,    Counter::LocalLinkIntegrityErrors, Counter::ExcessiveBufferOverruns};

// A cable that breaks one of these damages packets, which ports further on count as echoes.
inline constexpr std::array kDamagingRules{Rule::BitErrorRate, Rule::FecUncorrectable,
                                           Rule::LinkIntegrity, Rule::ReceiveErrors};

}  // namespace perfmgr::health
