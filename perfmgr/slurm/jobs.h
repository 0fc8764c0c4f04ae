#pragma once

#include <span>

#include "naming/allocation.h"
#include "perfmgr/slurm/records.h"

namespace perfmgr::slurm {

using naming::Allocation;

struct ChosenRun {
  std::vector<Allocation> allocations;  // at least one
  std::vector<std::string> notes;
};

// One id can stand for several runs, as jobs are requeued and ids are used again. This takes the
// last that had hosts, among those in the wanted period if there are any. Throws Error if none had.
ChosenRun choose_run(std::span<const JobRecord> records, const JobId& id, Period wanted, Time now);

// One run of a job, or of a task of an array.
struct Job {
  std::string id;     // "4711", "4711_3"
  std::string state;  // "CANCELLED", without by whom
  std::string user;
  std::string name;
  std::vector<Allocation> allocations;  // several if it was resized, or is heterogeneous
  Period period;                        // up to now, if it is running
  bool running = false;
};

// Those that had hosts in the period, the earliest first. The records have no steps.
std::vector<Job> jobs_in(std::span<const JobRecord> records, Period period, Time now);

}  // namespace perfmgr::slurm
