#pragma once

#include "perfmgr/analysis/job_share.h"
#include "perfmgr/analysis/slurm_job.h"
#include "perfmgr/history/context.h"

namespace perfmgr::analysis {

// Some hosts for some time: what a job is, as far as counters can show.
struct Run {
  std::string slurm_id;                 // empty if the hosts were named
  std::vector<Allocation> allocations;  // none for the whole fabric
  Period period;

  static Run of_hosts(std::string hosts, Period period);
  // The part of the job that lies in the wanted period. Throws UsageError if there is none.
  static Run of_slurm_job(history::Context& context, std::string_view id,
                          Period wanted = Period::everything());

  // For how much of that time it had any host. An array has none between its tasks.
  Milliseconds time_running(Period within) const;
  bool is_whole_fabric() const { return allocations.empty(); }
};

// The run's adapter ports. Hosts that the fabric lacks are noted; throws UsageError if it has none.
std::vector<JobPort> find_ports(history::Context& context, const Run& run, const LinkGraph& graph);

}  // namespace perfmgr::analysis
