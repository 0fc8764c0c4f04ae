#pragma once

#include "perfmgr/analysis/job_study.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::analysis {

// The job's period, size, traffic and stalls.
void add_facts(history::Context& context, const JobStudy& study, reports::Report& report);

}  // namespace perfmgr::analysis
