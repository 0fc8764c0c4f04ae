#pragma once

#include "perfmgr/analysis/job_study.h"
#include "perfmgr/reports/report.h"

// The tables of the `job` report. Each has at most `limit` rows.
namespace perfmgr::commands {

void add_findings(analysis::JobStudy& study, size_t limit, reports::Report& report);
void add_peers(const analysis::JobStudy& study, size_t limit, reports::Report& report);
void add_errors(history::Source& source, const analysis::JobStudy& study, size_t limit,
                reports::Report& report);
void add_events(const analysis::JobStudy& study, size_t limit, reports::Report& report);

}  // namespace perfmgr::commands
