#include "perfmgr/health/rule_table.h"

namespace perfmgr::health {
namespace {

constexpr std::string_view kCleanTheCable =
    "Reseat and clean the cable at {0} and {1}; if the errors go on, replace it, and then try "
    "another port. To start afresh after a repair, run: perfmgr-ctl accept {2}";
constexpr std::string_view kLookForAFlood =
    "Look for a tool or a subnet manager that floods {0} with management packets.";

RuleSettings state(Severity severity, Milliseconds after) {
  return {.severity = severity, .after = after};
}

RuleSettings thresholds(Threshold warning, Threshold critical) {
  return {.warning = warning, .critical = critical};
}

std::array<RuleInfo, kRuleCount> make_table() {
  using namespace std::chrono_literals;
  using enum Counter;
  using enum Severity;
  std::array<RuleInfo, kRuleCount> table{
#define RULE(enumerator, number, name, subject, ...) RuleInfo{__VA_ARGS__},
#include "fabric/rules.inc"
#undef RULE
  };
  for (const Rule rule : kRules) {
    for (JudgedCounter& counter : table[index(rule)].counters) counter.rule = rule;
  }
  return table;
}

}  // namespace

const RuleInfo& rule_info(Rule rule) {
  static const auto table = make_table();
  return table.at(index(rule));
}

const JudgedCounter* judged_counter(Counter counter) {
  static const auto by_counter = [] {
    std::array<const JudgedCounter*, kCounterCount> found{};
    for (const Rule rule : kRules) {
      for (const JudgedCounter& row : rule_info(rule).counters) found[index(row.counter)] = &row;
    }
    return found;
  }();
  return by_counter.at(index(counter));
}

}  // namespace perfmgr::health
