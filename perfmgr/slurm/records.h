#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace perfmgr::slurm {

// "4711", "4711_3", "4711+1", each with an optional "CLUSTER:" and ".STEP".
struct JobId {
  std::string cluster;
  std::string job;
  std::string step;

  // Throws UsageError.
  static JobId parse(std::string_view text);
  std::string text() const;
};

// One run of a job or of a step. All text but the hosts is printable.
struct JobRecord {
  std::string id;  // "4711", "4711_3.batch", "4711+1.0"
  std::string state;
  Time submitted;             // or requeued, or resized
  std::optional<Time> start;  // none if it never had hosts
  std::optional<Time> end;
  bool was_suspended = false;
  std::string hosts;  // a host list
  std::string user;
  std::string name;
};

// The fields of a record, as sacct names them. The name is last, as it may hold any character.
inline constexpr std::string_view kRecordFields =
    "JobID,State,Submit,Start,End,Suspended,NodeList,User,JobName";

// Reads lines of those fields, with times in seconds. Throws Error.
std::vector<JobRecord> parse_records(std::string_view output, std::string_view separator = "|");

}  // namespace perfmgr::slurm
