#include "perfmgr/analysis/slurm.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <charconv>
#include <set>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "naming/host_list.h"
#include "perfmgr/reports/cell_text.h"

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

// A job that is requeued is submitted again as it ends; an id comes round much later.
constexpr Milliseconds kSameJob = 1h;

bool is_number(std::string_view text) {
  const auto digit = [](unsigned char c) { return std::isdigit(c); };
  return !text.empty() && text.size() <= 10 && std::ranges::all_of(text, digit);
}

bool is_word(std::string_view text) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '-' || c == '+';
  };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, allowed);
}

std::string_view step_of(const JobRecord& record) {
  const size_t dot = record.id.find('.');
  return dot == std::string::npos ? "" : std::string_view(record.id).substr(dot + 1);
}

// Step 0 of `srun a : b` is listed as 0+0 and 0+1.
bool is_wanted_step(std::string_view step, std::string_view wanted) {
  return step == wanted || step.substr(0, step.find('+')) == wanted;
}

struct Candidate {
  const JobRecord* record;
  Period period;
  Time first_submitted;  // tells jobs with one id apart
};

// The wanted records that had hosts, the earliest first.
std::vector<Candidate> find_candidates(std::span<const JobRecord> records, const JobId& id,
                                       Time now) {
  struct Lineage {
    Time first_submitted;
    Time last_end;
  };
  std::map<std::string_view, Lineage> lineages;
  std::vector<Candidate> candidates;
  Time first_submitted;
  for (const JobRecord& record : records) {
    if (step_of(record).empty()) {
      Lineage& lineage = lineages[record.id];
      if (record.submitted > lineage.last_end + kSameJob)
        lineage.first_submitted = record.submitted;
      lineage.last_end = record.end.value_or(record.submitted);
      first_submitted = lineage.first_submitted;
    }
    if (!record.start || !is_wanted_step(step_of(record), id.step)) continue;
    const Time end = std::max(record.end.value_or(now), *record.start + 1s);
    candidates.push_back({&record, {*record.start, end}, first_submitted});
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) { return one.period.since; });
  return candidates;
}

[[noreturn]] void refuse(std::span<const JobRecord> records, const JobId& id) {
  if (records.empty()) {
    throw Error(
        "sacct knows no job {}. Check the id; another cluster's job is CLUSTER:{}.{} If Slurm "
        "hides other users' jobs, ask as an administrator, or use --hosts with --since and "
        "--until.",
        id.text(), id.job,
        id.job.find('_') == std::string::npos ? "" : " A task is listed only once it has started.");
  }
  std::vector<std::string_view> steps;
  for (const JobRecord& record : records) {
    const std::string_view step = step_of(record);
    if (!step.empty() && steps.size() < 20 && !std::ranges::count(steps, step)) {
      steps.push_back(step);
    }
  }
  if (!steps.empty()) {
    throw Error("Slurm job {} has no step '{}'. Its steps include {}.", id.job, id.step,
                fmt::join(steps, ", "));
  }
  throw Error("Slurm job {} has not run: it is {}.", id.text(), records.back().state);
}

// A run has one more record for each time that it was resized.
std::vector<Candidate> last_run_of_each_part(std::span<const Candidate> candidates) {
  const Time newest = std::ranges::max(candidates, {}, &Candidate::first_submitted).first_submitted;
  std::vector<Candidate> chosen;
  std::map<std::string_view, bool> in_last_run;
  for (size_t i = candidates.size(); i-- > 0;) {
    if (candidates[i].first_submitted + kSameJob < newest) continue;
    const JobRecord& record = *candidates[i].record;
    const auto [entry, last] = in_last_run.try_emplace(record.id, true);
    entry->second &= last || record.state == "RESIZING";
    if (entry->second) chosen.push_back(candidates[i]);
  }
  std::ranges::reverse(chosen);
  return chosen;
}

std::vector<std::string> describe(std::span<const Candidate> chosen, size_t left_out,
                                  const std::string& id) {
  std::set<std::string_view> parts;
  bool running = false;
  bool suspended = false;
  for (const Candidate& each : chosen) {
    parts.insert(each.record->id);
    running |= !each.record->end;
    suspended |= each.record->was_suspended;
  }
  std::vector<std::string> notes;
  if (running)
    notes.push_back(fmt::format("Job {} is still running; this is its time so far.", id));
  if (suspended) {
    notes.push_back(fmt::format(
        "Job {} was suspended for a time, and what its hosts did then is counted as its own.", id));
  }
  if (parts.size() > 1) {
    notes.push_back(fmt::format(
        "Job {} has {} parts that have started. They are taken together, each host from its first "
        "part to its last; ask about {} for one alone.",
        id, parts.size(), chosen.front().record->id));
  }
  if (left_out > 0) {
    notes.push_back(fmt::format(
        "Slurm has {} under the id {}, as it was requeued or used before. `job` takes another "
        "with a --since and --until around it.",
        reports::count_of(left_out, "other run"), id));
  }
  return notes;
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

// sacct itself takes "47l1" for job 47.
JobId JobId::parse(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  const size_t colon = text.find(':');
  const std::string_view rest = text.substr(colon + 1);
  const size_t dot = rest.find('.');
  const JobId id{.cluster = std::string(colon == kNone ? "" : text.substr(0, colon)),
                 .job = std::string(rest.substr(0, dot)),
                 .step = std::string(dot == kNone ? "" : rest.substr(dot + 1))};
  const size_t part = id.job.find_first_of("_+");
  if (!is_number(id.job.substr(0, part)) ||
      (part != kNone && !is_number(id.job.substr(part + 1))) ||
      (colon != kNone && !is_word(id.cluster)) || (dot != kNone && !is_word(id.step))) {
    throw UsageError(
        "'{}' is not a Slurm job id. Give one such as 4711, 4711.0, 4711_3, 4711+1 or "
        "CLUSTER:4711.",
        printable(text.substr(0, 64)));
  }
  return id;
}

std::string JobId::text() const {
  return (cluster.empty() ? "" : cluster + ":") + job + (step.empty() ? "" : "." + step);
}

SlurmJob choose_run(std::span<const JobRecord> records, const JobId& id, Period wanted, Time now) {
  std::vector<Candidate> candidates = find_candidates(records, id, now);
  if (candidates.empty()) refuse(records, id);
  const size_t runs = candidates.size();
  const size_t records_of_one_run = last_run_of_each_part(candidates).size();
  const auto unwanted = [&](const Candidate& one) { return !one.period.overlaps(wanted); };
  if (!std::ranges::all_of(candidates, unwanted)) std::erase_if(candidates, unwanted);
  const std::vector<Candidate> chosen = last_run_of_each_part(candidates);

  SlurmJob job{.notes = describe(chosen, runs - records_of_one_run, id.text())};
  for (const Candidate& each : chosen) job.allocations.push_back({each.record->hosts, each.period});
  const JobRecord& latest = records.back();
  if (!latest.start && latest.id == id.job) {
    job.notes.push_back(fmt::format(
        "The latest job {} is {}, and has not run; this is the run before.", id.job, latest.state));
  }
  return job;
}

}  // namespace perfmgr::analysis
