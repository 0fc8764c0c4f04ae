#include "perfmgr/analysis/slurm_commands.h"

#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "naming/host_list.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

// About 200,000 records.
constexpr size_t kOutputLimit = size_t{16} << 20;
constexpr int kNotFound = 127;
// Left alone, sacct waits for many minutes on a slurmdbd that hangs.
constexpr std::chrono::seconds kSacctPatience = 30s;
constexpr std::chrono::seconds kSinfoPatience = 5s;
constexpr std::string_view kWayRound = "give the job as --hosts with --since and --until";

// None of these can hold the separator, as a job's name could.
constexpr std::string_view kFormat = "JobID,State,Submit,Start,End,Suspended,NodeList";
enum Field : uint8_t { kId, kState, kSubmit, kStart, kEnd, kSuspended, kNodeList, kFields };

// Epoch seconds are the same in every time zone, and in the hour that autumn repeats.
ProcessResult run_slurm(std::vector<std::string> arguments, const std::string& cluster,
                        Milliseconds patience) {
  arguments.insert(arguments.begin(), {"env", "SLURM_TIME_FORMAT=%s"});
  if (!cluster.empty()) arguments.push_back("--clusters=" + cluster);
  return run_process(
      {.arguments = std::move(arguments), .timeout = patience, .output_limit = kOutputLimit});
}

std::vector<std::string> fields_of(std::string_view line) {
  std::vector<std::string> fields;
  return boost::split(fields, line, [](char c) { return c == '|'; });
}

// A time that has not come is "Unknown", and one that never will is "None".
std::optional<Time> read_time(std::string_view text) {
  if (text == "Unknown" || text == "None") return {};
  uint32_t seconds = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
    throw Error(
        "sacct printed the time '{}', although SLURM_TIME_FORMAT asked for seconds. If a "
        "wrapper resets that, {}.",
        printable(text), kWayRound);
  }
  return Time(std::chrono::seconds(seconds));
}

JobRecord read_record(const std::vector<std::string>& fields) {
  JobRecord record{.id = printable(fields[kId]),
                   .state = printable(fields[kState]),
                   .submitted = read_time(fields[kSubmit]).value_or(Time()),
                   .end = read_time(fields[kEnd]),
                   .was_suspended = fields[kSuspended].find_first_not_of("0:") != std::string::npos,
                   .hosts = fields[kNodeList]};
  // A job that was cancelled in the queue can have a start.
  if (!record.hosts.empty() && record.hosts != "None assigned") {
    record.start = read_time(fields[kStart]);
  }
  return record;
}

}  // namespace

std::vector<JobRecord> parse_sacct(std::string_view output) {
  std::vector<JobRecord> records;
  std::vector<std::string> lines;
  for (const std::string& line : boost::split(lines, output, [](char c) { return c == '\n'; })) {
    if (trim(line).empty()) continue;
    const auto fields = fields_of(trim(line));
    if (fields.size() != kFields) {
      throw Error("sacct printed '{}', and not the fields {}. If a wrapper changes them, {}.",
                  printable(line.substr(0, 200)), kFormat, kWayRound);
    }
    records.push_back(read_record(fields));
  }
  return records;
}

std::vector<JobRecord> ask_sacct(const std::string& cluster, const std::string& job,
                                 bool with_steps) {
  // Without --duplicates, a job that was requeued and waits again seems never to have run.
  std::vector<std::string> arguments{"sacct",        "--noheader",
                                     "--parsable2",  "--format=" + std::string(kFormat),
                                     "--duplicates", "--jobs=" + job};
  if (!with_steps) arguments.emplace_back("--allocations");
  const ProcessResult result = run_slurm(std::move(arguments), cluster, kSacctPatience);
  if (result.exit_code == kNotFound) throw Error("sacct is not on PATH. Add it, or {}.", kWayRound);
  if (result.timed_out) {
    throw Error("sacct gave no answer in {} s. Check slurmdbd, or {}.", kSacctPatience.count(),
                kWayRound);
  }
  if (!result.succeeded()) {
    throw Error("sacct {}. Without Slurm's accounting, {}.", result.outcome(), kWayRound);
  }
  if (result.output.size() >= kOutputLimit) {
    throw Error("Slurm job {} has too many tasks or steps to read. Ask about one task, or {}.", job,
                kWayRound);
  }
  return parse_sacct(result.output);
}

std::map<std::string, std::string> ask_host_names(const std::string& cluster) {
  const ProcessResult result = run_slurm(
      {"sinfo", "--noheader", "--all", "--Node", "--format=%N|%n"}, cluster, kSinfoPatience);
  std::map<std::string, std::string> hosts;
  if (!result.succeeded()) return hosts;
  for (const std::string_view line : naming::split_list(result.output, "\n")) {
    const auto fields = fields_of(line);
    if (fields.size() == 2) hosts[fields[0]] = fields[1].substr(0, fields[1].find('.'));
  }
  return hosts;
}

}  // namespace perfmgr::analysis
