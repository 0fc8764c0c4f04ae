#pragma once

#include "perfmgr/analysis/job_share.h"
#include "perfmgr/analysis/slurm.h"
#include "perfmgr/commands/context.h"

namespace perfmgr::analysis {

// Some hosts for some time: what a job is, as far as counters can show.
struct Run {
  std::string slurm_id;                 // empty if the hosts were named
  std::vector<Allocation> allocations;  // none for the whole fabric
  Period period;

  static Run of_hosts(std::string hosts, Period period);
  static Run of_slurm_job(commands::Context& context, const std::string& id);
};

// The run's adapter ports. Hosts that the fabric lacks are noted; throws UsageError if it has none.
std::vector<JobPort> find_ports(commands::Context& context, const Run& run, const LinkGraph& graph);

}  // namespace perfmgr::analysis
