#pragma once

#include "perfmgr/analysis/job_analysis.h"
#include "perfmgr/reports/report.h"

// The tables of the `job` report. Each has at most `limit` rows.
namespace perfmgr::commands {

void add_impacts(analysis::JobAnalysis& result, size_t limit, reports::Report& report);
void add_peers(const analysis::JobAnalysis& result, size_t limit, reports::Report& report);
void add_errors(history::Source& source, const analysis::JobAnalysis& result, size_t limit,
                reports::Report& report);
void add_events(const analysis::JobAnalysis& result, size_t limit, reports::Report& report);

}  // namespace perfmgr::commands
