#pragma once

#include "perfmgr/analysis/run.h"

namespace perfmgr::analysis {

struct RunPair {
  Run good;
  Run bad;
};

std::vector<Option> run_pair_options();

// What one side leaves out, it shares with the other; a good run that is not given at all is the
// time just before the bad one.
RunPair choose_runs(history::Context& context);

}  // namespace perfmgr::analysis
