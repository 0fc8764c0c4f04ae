#pragma once

#include "perfmgr/analysis/job_study.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// The job's period, size, traffic and stalls.
void add_facts(history::Source& source, const analysis::JobStudy& study, reports::Report& report);

}  // namespace perfmgr::commands
