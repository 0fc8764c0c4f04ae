#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/incident.h"
#include "perfmgr/config/section.h"

namespace perfmgr::cabling {
struct Plan;
}

namespace perfmgr::health {

// A threshold's count or rate that depends on the link's speed and FEC.
inline constexpr uint64_t kCountByLink = 0;
inline constexpr double kRateByLink = -1;

// Reached when some stretch that ends now, and is no longer than `window`, has `count` errors or
// more, at `rate` or more.
struct Threshold {
  uint64_t count = 1;
  Milliseconds window{};
  double rate = 0;  // errors per bit, or discards per packet; 0 where only the count matters

  bool operator==(const Threshold&) const = default;
};

// A rule either counts, and has thresholds, or judges a state, and has a severity and a wait.
struct RuleSettings {
  std::optional<Threshold> warning;
  std::optional<Threshold> critical;
  std::optional<Severity> severity;
  Milliseconds after{};

  bool operator==(const RuleSettings&) const = default;
};

using Rules = std::array<RuleSettings, kRuleCount>;

Rules default_rules();

// Other settings for the cables and switches that a selector names.
struct Override {
  std::vector<std::string> selectors;
  std::array<std::optional<RuleSettings>, kRuleCount> rules;
};

struct Settings {
  Rules rules = default_rules();
  std::vector<Override> overrides;  // for each rule, the last that fits wins
  Milliseconds clear_after = std::chrono::hours(1);
  Milliseconds reboot_time = std::chrono::minutes(15);  // bounces this close are one event
  uint64_t warn_free = 2'000'000'000;                   // bytes left on the database's disk
  std::shared_ptr<const cabling::Plan> plan;            // null for none
};

Severity read_severity(const config::Section& section);

// The `health` key of the whole configuration, which may lack it. Throws UsageError.
Settings read_settings(const config::Section& configuration);

}  // namespace perfmgr::health
