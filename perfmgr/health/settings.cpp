#include "perfmgr/health/settings.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "naming/selector.h"
#include "perfmgr/health/rule_table.h"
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
  if (rule_info(rule).defaults.warning.value_or(Threshold{}).rate != 0) {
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
  if (has_thresholds(rule)) {
    section.allow_keys({"warning", "critical"});
    if (const auto* level = section.find("warning")) {
      settings.warning = read_threshold(*level, rule, settings.warning);
    }
    if (const auto* level = section.find("critical")) {
      settings.critical = read_threshold(*level, rule, settings.critical);
    }
    return settings;
  }
  // A counter sticks in one sample, so there is nothing to wait for. The rules on modules and
  // chassis see readings that are minutes apart.
  const bool is_slow = rule >= Rule::Marginal && rule <= Rule::FanFailed;
  if (rule == Rule::CounterStuck || is_slow) section.allow_keys({"severity"});
  section.allow_keys({"severity", "after"});
  if (!settings.severity) settings = rule_info(rule).defaults;
  if (const auto* severity = section.find("severity")) {
    settings.severity = read_severity(*severity);
  }
  if (const auto* after = section.find("after")) settings.after = after->duration();
  return settings;
}

// Calls visit(rule, section) for each rule that is written there.
void for_each_rule(const Section& rules, const auto& visit) {
  std::array<std::string, kRuleCount> keys;
  for (const Rule rule : kRules) keys[index(rule)] = key_of(rule);
  rules.allow_keys(std::vector<std::string_view>(keys.begin(), keys.end()));
  for (const Rule rule : kRules) {
    if (const auto* section = rules.find(keys[index(rule)])) visit(rule, *section);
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
    if (subject_kind_of(rule) != SubjectKind::Cable &&
        subject_kind_of(rule) != SubjectKind::Switch) {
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
    uint64_t& count = counts.try_emplace(judged_counter(counter)->rule, UINT64_MAX).first->second;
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
  for (const Rule rule : kRules) rules[index(rule)] = rule_info(rule).defaults;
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
