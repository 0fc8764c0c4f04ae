#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace perfmgr::analysis {

// What Slurm's own programs say. They are found on PATH, and run as the user.

// One run of a job or of a step.
struct JobRecord {
  std::string id;  // "4711", "4711_3.batch", "4711+1.0"
  std::string state;
  Time submitted;             // or requeued, or resized
  std::optional<Time> start;  // none if it never had hosts
  std::optional<Time> end;
  bool was_suspended = false;
  std::string hosts;  // a host list
};

// Every run under that id, each followed by its steps if they are wanted. An empty cluster is the
// local one. Throws Error.
std::vector<JobRecord> ask_sacct(const std::string& cluster, const std::string& job,
                                 bool with_steps);
std::vector<JobRecord> parse_sacct(std::string_view output);

// Each NodeName's NodeHostname, without its domain. Empty if the controller does not answer.
std::map<std::string, std::string> ask_host_names(const std::string& cluster);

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
