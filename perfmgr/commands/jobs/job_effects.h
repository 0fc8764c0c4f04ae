#pragma once

#include "perfmgr/analysis/verdict.h"
#include "perfmgr/commands/jobs/slurm_jobs.h"

namespace perfmgr::commands {

// What the fabric did to the whole of one job.
struct JobEffect {
  std::optional<analysis::Verdict> verdict;  // none if it may have been slowed, and is unexamined
  std::string reason;                        // a sentence
  float lost_seconds = analysis::kUnknown;
  float lost_share = analysis::kUnknown;  // as `job` gives it, if it was examined
  float suspicion = 0;
  bool examined = false;  // as the command `job` does
};

// Screens all jobs in one pass over the history, in which `period` gets the finest steps, and then
// examines as many of the doubtful ones as there is time for. The result is parallel to the jobs.
std::vector<JobEffect> find_effects(Input& input, std::span<const PlacedJob> jobs, Period period);

}  // namespace perfmgr::commands
