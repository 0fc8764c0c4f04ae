#pragma once

#include "perfmgr/analysis/job_study.h"
#include "perfmgr/reports/report.h"

// The tables of the `job` report. Each has at most `limit` rows.
namespace perfmgr::analysis {

void add_findings(JobStudy& study, size_t limit, reports::Report& report);
void add_peers(const JobStudy& study, size_t limit, reports::Report& report);
void add_errors(history::Context& context, const JobStudy& study, size_t limit,
                reports::Report& report);
void add_events(const JobStudy& study, size_t limit, reports::Report& report);

}  // namespace perfmgr::analysis
