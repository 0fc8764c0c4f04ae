#pragma once

#include "perfmgr/analysis/job_analysis.h"

namespace perfmgr::analysis {

struct VerdictText {
  std::string headline;
  std::vector<std::string> paragraphs;
  Verdict verdict{};
};

VerdictText explain_verdict(const JobAnalysis& result);

// What an episode did to the job, in sentences.
std::string explain_effect(const Impact& impact);

}  // namespace perfmgr::analysis
