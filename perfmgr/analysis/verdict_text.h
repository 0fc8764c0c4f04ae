#pragma once

#include "perfmgr/analysis/job_study.h"

namespace perfmgr::analysis {

struct VerdictText {
  std::string headline;
  std::vector<std::string> paragraphs;
};

VerdictText explain_verdict(const JobStudy& study);

// What an episode did to the job, in sentences.
std::string explain_effect(const Finding& finding);

}  // namespace perfmgr::analysis
