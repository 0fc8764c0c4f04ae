#pragma once

#include "fabric/incident.h"
#include "fabric/sweep_record.h"
#include "perfmgr/commands/input.h"

namespace perfmgr::commands {

inline constexpr int kExitUnknown = 3;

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
