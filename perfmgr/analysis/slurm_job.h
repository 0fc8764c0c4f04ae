#pragma once

#include <span>

#include "perfmgr/analysis/slurm_commands.h"

namespace perfmgr::analysis {

// "4711", "4711_3", "4711+1", each with an optional "CLUSTER:" and ".STEP".
struct JobId {
  std::string cluster;
  std::string job;
  std::string step;

  // Throws UsageError.
  static JobId parse(std::string_view text);
  std::string text() const;
};

// Some hosts for some time: a job, a step, a task of an array or a part of a heterogeneous job.
struct Allocation {
  std::string hosts;  // a host list
  Period period;

  bool operator==(const Allocation&) const = default;
};

struct SlurmJob {
  std::vector<Allocation> allocations;  // at least one
  std::vector<std::string> notes;
};

// One id can stand for several runs, as jobs are requeued and ids are used again. This takes the
// last that had hosts, among those in the wanted period if there are any. Throws Error if none had.
SlurmJob choose_run(std::span<const JobRecord> records, const JobId& id, Period wanted, Time now);

}  // namespace perfmgr::analysis
