#include "fabric/incident.h"

#include <algorithm>
#include <array>

namespace perfmgr {
namespace {

struct Row {
  Rule rule;
  uint8_t number;
  std::string_view name;
  SubjectKind subject;
};

constexpr std::array kRows{
#define RULE(enumerator, number, name, subject, ...) \
  Row{Rule::enumerator, number, name, SubjectKind::subject},
#include "fabric/rules.inc"
#undef RULE
};

constexpr bool is_unique(const Row& row) {
  return std::ranges::count(kRows, row.number, &Row::number) == 1 &&
         std::ranges::count(kRows, row.name, &Row::name) == 1;
}
static_assert(std::ranges::all_of(kRows, is_unique), "two rules have the same number or name");

std::optional<Rule> rule_with(const auto& value, auto field) {
  const auto* found = std::ranges::find(kRows, value, field);
  return found == kRows.end() ? std::nullopt : std::optional(found->rule);
}

}  // namespace

SubjectKind subject_kind_of(Rule rule) { return kRows.at(index(rule)).subject; }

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

std::string_view to_string(Rule rule) { return kRows.at(index(rule)).name; }

std::optional<Rule> find_rule(std::string_view name) { return rule_with(name, &Row::name); }

uint8_t stored_number(Rule rule) { return kRows.at(index(rule)).number; }

std::optional<Rule> rule_stored_as(uint8_t number) { return rule_with(number, &Row::number); }

}  // namespace perfmgr
