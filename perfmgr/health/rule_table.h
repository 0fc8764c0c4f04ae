#pragma once

#include <string_view>
#include <vector>

#include "fabric/counters.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::health {

// A counter whose growth a rule judges.
struct JudgedCounter {
  Counter counter{};
  std::string_view noun;      // for one of what it counts
  std::string_view old_name;  // as old error_thresholds files burst it
  Rule rule{};                // filled in from the row
};

// A row of fabric/rules.inc.
struct RuleInfo {
  RuleSettings defaults;                // if they are left out, the rule is off
  std::vector<JudgedCounter> counters;  // none if it judges a state
  bool damages_packets = false;         // ports further on count them as remote physical errors
  bool intermittent = false;            // its state comes and goes on a lossy or a busy fabric
  std::string_view advice;
};

const RuleInfo& rule_info(Rule rule);

// Whether the rule has thresholds. The others judge a state.
inline bool has_thresholds(Rule rule) { return !rule_info(rule).counters.empty(); }

// Null for a counter that no rule judges.
const JudgedCounter* judged_counter(Counter counter);

}  // namespace perfmgr::health
