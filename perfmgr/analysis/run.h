#pragma once

#include "naming/allocation.h"
#include "perfmgr/analysis/job_traffic.h"
#include "perfmgr/history/selection.h"

namespace perfmgr::analysis {

using naming::Allocation;

// Some hosts for some time: what a job is, as far as counters can show.
struct Run {
  std::string slurm_id;                 // empty if the hosts were named
  std::vector<Allocation> allocations;  // none for the whole fabric
  Period period;

  static Run of_hosts(std::string hosts, Period period);

  // For how much of that time it had any host. An array has none between its tasks.
  Milliseconds time_running(Period within) const;
  bool is_whole_fabric() const { return allocations.empty(); }
};

// The run's hosts. Those that the fabric lacks are noted; throws UsageError if it has none of them.
history::Selected select_hosts(history::Source& source, const Run& run);

// The hosts' adapter ports that are cabled to a switch. Throws UsageError if there are none.
std::vector<JobPort> find_ports(const Run& run, const history::Selected& hosts,
                                const LinkGraph& graph);

}  // namespace perfmgr::analysis
