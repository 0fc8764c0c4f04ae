#pragma once

#include "perfmgr/commands/input.h"
#include "perfmgr/slurm/client.h"
#include "perfmgr/slurm/jobs.h"

namespace perfmgr::commands {

// Slurm is absent, or its jobs may not be served over HTTP.
class NoJobs : public UsageError {
 public:
  using UsageError::UsageError;
};

// An adapter, for the time that a job had its host.
struct HeldAdapter {
  Guid node{};
  Period held;
};

// A Slurm job on the fabric. Its user and name are empty if the asker may not have them.
struct PlacedJob : slurm::Job {
  std::vector<HeldAdapter> adapters;  // each once
  size_t host_count = 0;
  size_t unknown_hosts = 0;  // that the recording lacks

  // A host list, by the names that the recording knows.
  std::string hosts() const;
  // "4712 (alice, train)"
  std::string title() const;
};

struct SlurmJobs {
  std::vector<PlacedJob> jobs;  // the earliest first
  // A sentence on why Slurm may have had more jobs; empty if it lists them all.
  std::string incomplete;
};

// The jobs that ran in a period, as far as the asker may know of them. Every list of jobs must come
// from here, which is where owners are kept from HTTP. Throws NoJobs, or Error if Slurm fails.
SlurmJobs list_slurm_jobs(Input& input, Period period, slurm::Client::Settings settings);

}  // namespace perfmgr::commands
