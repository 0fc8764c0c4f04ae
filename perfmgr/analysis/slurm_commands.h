#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// What Slurm's own programs say. They are found on PATH, and run as the user.
namespace perfmgr::analysis {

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

}  // namespace perfmgr::analysis
