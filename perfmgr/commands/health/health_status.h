#pragma once

#include "fabric/incident.h"
#include "fabric/sweep_record.h"
#include "perfmgr/commands/input.h"

namespace perfmgr::commands {

inline constexpr int kExitUnknown = 3;
// By exit code.
inline constexpr std::array<std::string_view, 4> kStatuses{"ok", "warning", "critical", "unknown"};
inline constexpr std::array<std::string_view, 4> kShoutedStatuses{"OK", "WARNING", "CRITICAL",
                                                                  "UNKNOWN"};

Option max_age_option();

// Why the last sweep is not one of the present, by --max-age; empty if it is.
std::string doubt_about_present(Input& input);

// A monitoring plugin's exit code, and its first line.
struct HealthStatus {
  int code = kExitUnknown;
  std::string text;
  std::optional<size_t> critical, warning, silenced;
  std::optional<SweepStats> sweep;
  std::optional<Milliseconds> age;
};

// `open` has the worst first.
HealthStatus health_status(Input& input, std::span<const Incident> open,
                           const history::PeriodNames& names);

}  // namespace perfmgr::commands
