#pragma once

#include "perfmgr/analysis/job_analysis.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// The job's period, size, traffic and stalls.
void add_facts(history::Source& source, const analysis::JobAnalysis& result,
               reports::Report& report);

}  // namespace perfmgr::commands
