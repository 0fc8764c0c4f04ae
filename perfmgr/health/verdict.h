#pragma once

#include "fabric/incident.h"
#include "fabric/sweep_record.h"
#include "perfmgr/history/context.h"

namespace perfmgr::health {

inline constexpr int kUnknown = 3;

// A monitoring plugin's exit code, and its first line.
struct Verdict {
  int code = kUnknown;
  std::string text;
  std::optional<size_t> critical, warning, silenced;
  std::optional<SweepStats> sweep;
  std::optional<Milliseconds> age;
};

// `open` has the worst first.
Verdict verdict_on(history::Context& context, std::span<const Incident> open);

}  // namespace perfmgr::health
