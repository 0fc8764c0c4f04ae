#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace perfmgr::analysis {

// A job, a step, a task of an array or a part of a heterogeneous job.
struct Allocation {
  std::string id;
  std::string hosts;  // a host list
  Period period;
  bool running = false;  // so its period ends now

  bool operator==(const Allocation&) const = default;
};

// Asks sacct about "123", "123.0", "123.batch", "123_7" or "123+1". Gives those that have started,
// and at least one. Throws UsageError for a malformed id, and Error for all else.
std::vector<Allocation> ask_slurm(std::string_view job, Time now);

// The same, from what sacct printed.
std::vector<Allocation> parse_sacct(std::string_view output, std::string_view job, Time now);

}  // namespace perfmgr::analysis
