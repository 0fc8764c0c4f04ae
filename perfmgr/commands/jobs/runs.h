#pragma once

#include "perfmgr/analysis/run.h"
#include "perfmgr/commands/input.h"

namespace perfmgr::commands {

// The part of a Slurm job that lies in the wanted period. Throws UsageError if there is none.
analysis::Run slurm_run(Input& input, std::string_view id, Period wanted = Period::everything());

struct RunPair {
  analysis::Run good;
  analysis::Run bad;
};

std::vector<Option> run_pair_options();

// What one side leaves out, it shares with the other; a good run that is not given at all is the
// time just before the bad one.
RunPair choose_runs(Input& input);

}  // namespace perfmgr::commands
