#include "perfmgr/health/settings.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "naming/selector.h"
#include "perfmgr/health/counting.h"
#include "perfmgr/health/thresholds_file.h"

namespace perfmgr::health {
namespace {

using config::Section;
using namespace std::chrono_literals;

constexpr size_t kThresholdsFileLimit = size_t{1} << 20;

// The key that a rule has in the file.
std::string key_of(Rule rule) {
  std::string key(to_string(rule));
  std::ranges::replace(key, '_', '-');
  return key;
}

bool is_off(const Section& section) {
  if (!section.is_value()) return false;
  const std::string word = lower_case(section.text());
  if (word == "off" || word == "false" || word == "no") return true;
  section.fail("expected 'off', or lines of 'key: value' below it.");
}

// Keys that are left out keep their inherited values.
std::optional<Threshold> read_threshold(const Section& section, Rule rule,
                                        const std::optional<Threshold>& inherited) {
  if (is_off(section)) return {};
  if (rule == Rule::BitErrorRate || rule == Rule::FecUncorrectable || rule == Rule::Discards) {
    section.allow_keys({"count", "window", "rate"});
  } else {
    section.allow_keys({"count", "window"});
  }
  if (!inherited) section.require("count");
  Threshold threshold = inherited.value_or(Threshold{.window = 1h});
  if (const auto* count = section.find("count")) threshold.count = count->integer(1, INT64_MAX);
  if (const auto* window = section.find("window")) threshold.window = window->duration(1s);
  if (const auto* rate = section.find("rate")) threshold.rate = rate->number(0, 1);
  return threshold;
}

RuleSettings read_rule(const Section& section, Rule rule, RuleSettings settings) {
  if (is_off(section)) return {};
  if (counts(rule)) {
    section.allow_keys({"warning", "critical"});
    if (const auto* level = section.find("warning")) {
      settings.warning = read_threshold(*level, rule, settings.warning);
    }
    if (const auto* level = section.find("critical")) {
      settings.critical = read_threshold(*level, rule, settings.critical);
    }
    return settings;
  }
  // A counter sticks in one sample, so there is nothing to wait for.
  if (rule == Rule::CounterStuck) section.allow_keys({"severity"});
  section.allow_keys({"severity", "after"});
  if (!settings.severity) settings = default_rules()[index(rule)];
  if (const auto* severity = section.find("severity")) {
    settings.severity = read_severity(*severity);
  }
  if (const auto* after = section.find("after")) settings.after = after->duration();
  return settings;
}

// Calls visit(rule, section) for each rule that is written there.
void for_each_rule(const Section& rules, const auto& visit) {
  std::array<std::string, kRuleCount> keys;
  for (size_t i = 0; i < kRuleCount; ++i) keys[i] = key_of(static_cast<Rule>(i));
  rules.allow_keys(std::vector<std::string_view>(keys.begin(), keys.end()));
  for (size_t i = 0; i < kRuleCount; ++i) {
    if (const auto* section = rules.find(keys[i])) visit(static_cast<Rule>(i), *section);
  }
}

Override read_override(const Section& section, const Rules& general) {
  section.allow_keys({"select", "rules"});
  Override result;
  for (const Section& selector : section.require("select").items()) {
    selector.as([](const std::string& text) { return naming::match(text, {}, {}); });
    result.selectors.push_back(selector.text());
  }
  if (result.selectors.empty()) section.require("select").fail("the selector is missing.");
  for_each_rule(section.require("rules"), [&](Rule rule, const Section& entry) {
    if (scope_of(rule) != SubjectKind::Cable && scope_of(rule) != SubjectKind::Switch) {
      entry.fail("this rule is not about one cable or switch; set it under health.rules.");
    }
    result.rules[index(rule)] = read_rule(entry, rule, general[index(rule)]);
  });
  return result;
}

// Each limit takes the place of its rule's warning, and nothing is raised at or below it.
void apply_thresholds_file(const Section& path, Milliseconds window, Rules& rules) {
  const auto limits = path.as([](const std::string& file) {
    return parse_thresholds(read_text_file(file, kThresholdsFileLimit), file);
  });
  std::map<Rule, uint64_t> counts;
  for (const auto& [counter, limit] : limits) {
    // The two constraint counters share a rule.
    uint64_t& count = counts.try_emplace(counted_by(counter)->rule, UINT64_MAX).first->second;
    count = std::min(count, limit + 1);
  }
  for (const auto& [rule, count] : counts) {
    RuleSettings& settings = rules[index(rule)];
    settings.warning = Threshold{count, window};
    if (settings.critical) settings.critical->count = std::max(settings.critical->count, count);
  }
}

}  // namespace

Severity read_severity(const Section& section) {
  return static_cast<Severity>(section.choice({"warning", "critical"}) + 1);
}

Rules default_rules() {
  Rules rules;
  const auto count = [&](Rule rule, Threshold warning, std::optional<Threshold> critical) {
    rules[index(rule)] = {.warning = warning, .critical = critical};
  };
  const auto state = [&](Rule rule, Severity severity, Milliseconds after) {
    rules[index(rule)] = {.severity = severity, .after = after};
  };
  // 4xQDR has 27 errors a day at 1e-14, and 115 an hour at 1e-12. A count of 10 would be reached
  // by chance about once a week among 6,000 good HDR ports at 1e-15.
  count(Rule::BitErrorRate, {20, 24h, 1e-14}, Threshold{100, 1h, 1e-12});
  rules[index(Rule::FecUncorrectable)] = rules[index(Rule::BitErrorRate)];
  count(Rule::LinkRecoveries, {3, 1h}, Threshold{6, 1min});
  count(Rule::LinkIntegrity, {1, 1h}, Threshold{5, 1h});
  count(Rule::BufferOverruns, {1, 1h}, Threshold{5, 1h});
  count(Rule::ReceiveErrors, {10, 1h}, Threshold{1000, 1h});
  // A congested port drops a packet now and then, and that is the fabric working as designed.
  count(Rule::Discards, {1000, 10min, 1e-6}, Threshold{10'000, 10min, 1e-3});
  count(Rule::ConstraintErrors, {10, 1h}, {});
  count(Rule::Flapping, {3, 12h}, Threshold{20, 1h});
  state(Rule::SwitchGone, Severity::Critical, 0s);
  state(Rule::SwitchSilent, Severity::Warning, 1min);
  state(Rule::LinkDown, Severity::Critical, 30s);
  state(Rule::Degraded, Severity::Warning, 0s);
  state(Rule::CounterStuck, Severity::Warning, 0s);
  state(Rule::BlindPorts, Severity::Warning, 0s);
  state(Rule::LocalPortDown, Severity::Critical, 0s);
  state(Rule::SweepsLate, Severity::Warning, 1min);
  state(Rule::DiskNearlyFull, Severity::Warning, 0s);
  state(Rule::NotificationsFailing, Severity::Warning, 5min);
  state(Rule::RecordingFailing, Severity::Critical, 30s);
  return rules;
}

Settings read_settings(const Section& configuration) {
  Settings settings;
  const Section* health = configuration.find("health");
  if (!health) return settings;
  health->allow_keys({"rules", "overrides", "clear-after", "reboot-time", "warn-free",
                      "error-thresholds", "error-thresholds-window"});
  if (const auto* value = health->find("clear-after")) settings.clear_after = value->duration();
  if (const auto* value = health->find("reboot-time")) settings.reboot_time = value->duration(1s);
  if (const auto* value = health->find("warn-free")) settings.warn_free = value->as(parse_size);
  const auto* window = health->find("error-thresholds-window");
  if (window || health->find("error-thresholds")) {
    apply_thresholds_file(health->require("error-thresholds"), window ? window->duration(1s) : 24h,
                          settings.rules);
  }
  if (const auto* rules = health->find("rules")) {
    for_each_rule(*rules, [&](Rule rule, const Section& entry) {
      settings.rules[index(rule)] = read_rule(entry, rule, settings.rules[index(rule)]);
    });
  }
  if (const auto* overrides = health->find("overrides")) {
    for (const Section& item : overrides->items()) {
      settings.overrides.push_back(read_override(item, settings.rules));
    }
  }
  return settings;
}

}  // namespace perfmgr::health
