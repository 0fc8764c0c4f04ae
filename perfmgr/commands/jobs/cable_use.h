#pragma once

#include <set>

#include "perfmgr/analysis/paths.h"
#include "perfmgr/commands/jobs/slurm_jobs.h"

namespace perfmgr::commands {

struct CableUse {
  std::string cables;  // "the cable leaf07:12 <-> spine02:3", or "these 36 cables"
  // Parallel to the jobs: the part of the pairs of its ports that were routed over one of them, at
  // most. None if it did not use them.
  std::vector<std::optional<float>> shares;
  std::set<analysis::RoutingMode> modes;  // that were assumed; none for the cables of hosts
};

// Which jobs ran over the cables of the selected ports in the period, or at its end. Throws
// UsageError if the selector names no cable.
CableUse find_cable_use(history::Source& source, const std::string& selector,
                        std::span<const PlacedJob> jobs, Period period, bool only_at_end);

}  // namespace perfmgr::commands
