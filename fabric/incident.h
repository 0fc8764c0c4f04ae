#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "fabric/identity.h"

namespace perfmgr {

// The values are a monitoring plugin's exit codes.
enum class Severity : uint8_t { Warning = 1, Critical = 2 };

// The enumerators' values change as rules are added: store a rule's name or its stored_number().
enum class Rule : uint8_t {
#define RULE(enumerator, ...) enumerator,
#include "fabric/rules.inc"
#undef RULE
};

inline constexpr std::array kRules{
#define RULE(enumerator, ...) Rule::enumerator,
#include "fabric/rules.inc"
#undef RULE
};
inline constexpr size_t kRuleCount = kRules.size();

constexpr size_t index(Rule rule) { return static_cast<size_t>(rule); }

// What a rule, and so its incident, is about.
enum class SubjectKind : uint8_t { Switch, Cable, Fabric, Monitor };

SubjectKind subject_kind_of(Rule rule);

std::string_view to_string(Severity severity);  // "warning"
std::string_view to_string(SubjectKind scope);  // "cable"
std::string_view to_string(Rule rule);          // "bit_error_rate"
std::optional<Rule> find_rule(std::string_view name);

// The same in every release.
uint8_t stored_number(Rule rule);
std::optional<Rule> rule_stored_as(uint8_t number);

// One rule that is broken at one place. Like events, findings hold no names.
struct Finding {
  Rule rule{};
  Severity severity = Severity::Warning;
  std::optional<PortKey> port;  // the end that counted it; none if it is about the whole subject
  Time since;
  Time confirmed;                // when it was last seen to hold
  Milliseconds quiet{};          // it expires this long after that, unless it is confirmed again
  std::string evidence;          // a clause for people, whose subject is `port` if there is one
  std::vector<PortKey> related;  // ports that echo it, or switches lost with it (as port 0)
  bool recovering = false;       // the last sweep found its state gone, so it is about to expire

  bool operator==(const Finding&) const = default;
};

// Everything that is wrong with one cable, switch or part of the monitor.
struct Incident {
  int64_t id = 0;
  std::optional<PortKey> subject;  // a cable's switch end, or a switch as port 0
  std::optional<PortKey> other;    // the cable's far end
  Time since;                      // when the evidence starts
  Time opened;
  std::optional<Time> closed;
  std::string resolution;             // once closed: "cleared", "replaced" or "accepted"
  std::optional<Severity> announced;  // the worst severity that alerts were sent for
  std::optional<Time> silenced_until;
  std::vector<Finding> findings;  // never empty, the main one first; once closed, all that it had
  std::vector<Finding> lapsed;    // those that no longer hold, while it is open

  Rule rule() const { return findings.front().rule; }
  Severity severity() const { return findings.front().severity; }
  SubjectKind scope() const { return subject_kind_of(rule()); }
  bool recovering() const { return std::ranges::all_of(findings, &Finding::recovering); }
  bool silenced(Time now) const { return silenced_until && now < *silenced_until; }
  bool operator==(const Incident&) const = default;
};

// What an alert says has happened to an incident. Stored by name.
enum class Change : uint8_t { Opened, Escalated, Resolved };

std::string_view to_string(Change change);

struct Notice {
  int64_t incident = 0;
  Change change{};
  Severity severity{};  // the worst that has been announced
  Time time;

  bool operator==(const Notice&) const = default;
};

// Keeps incidents out of notifications and exit codes for a while.
struct Silence {
  int64_t id = 0;
  std::string selector;             // as typed
  std::vector<PortKey> targets;     // what it named then; port 0 is a whole node
  std::optional<int64_t> incident;  // in place of a selector
  Period period;
  std::string comment;
};

}  // namespace perfmgr
