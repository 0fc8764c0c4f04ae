#include "fabric/incident.h"

#include <algorithm>
#include <array>

namespace perfmgr {
namespace {

constexpr std::array<std::string_view, kRuleCount> kRuleNames{"switch_gone",
                                                              "switch_silent",
                                                              "link_down",
                                                              "flapping",
                                                              "degraded",
                                                              "bit_error_rate",
                                                              "fec_uncorrectable",
                                                              "link_recoveries",
                                                              "link_integrity",
                                                              "receive_errors",
                                                              "buffer_overruns",
                                                              "counter_stuck",
                                                              "discards",
                                                              "constraint_errors",
                                                              "remote_physical_errors",
                                                              "relay_errors",
                                                              "vl15_dropped",
                                                              "qp1_dropped",
                                                              "blind_ports",
                                                              "local_port_down",
                                                              "sweeps_late",
                                                              "disk_nearly_full",
                                                              "notifications_failing",
                                                              "recording_failing"};

}  // namespace

SubjectKind scope_of(Rule rule) {
  if (rule < Rule::LinkDown) return SubjectKind::Switch;
  if (rule < Rule::BlindPorts) return SubjectKind::Cable;
  return rule == Rule::BlindPorts ? SubjectKind::Fabric : SubjectKind::Monitor;
}

std::string_view to_string(Severity severity) {
  return severity == Severity::Critical ? "critical" : "warning";
}

std::string_view to_string(SubjectKind scope) {
  constexpr std::array kNames{"switch", "cable", "fabric", "monitor"};
  return kNames.at(static_cast<size_t>(scope));
}

std::string_view to_string(Change change) {
  constexpr std::array kNames{"opened", "escalated", "resolved"};
  return kNames.at(static_cast<size_t>(change));
}

std::string_view to_string(Rule rule) { return kRuleNames.at(index(rule)); }

std::optional<Rule> find_rule(std::string_view name) {
  const auto* found = std::ranges::find(kRuleNames, name);
  if (found == kRuleNames.end()) return {};
  return static_cast<Rule>(found - kRuleNames.begin());
}

}  // namespace perfmgr
