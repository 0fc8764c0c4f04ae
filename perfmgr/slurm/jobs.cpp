#include "perfmgr/slurm/jobs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/periods.h"
#include "perfmgr/reports/cell_text.h"

namespace perfmgr::slurm {
namespace {

using namespace std::chrono_literals;

// A job that is requeued is submitted again as it ends; an id comes round much later.
constexpr Milliseconds kSameJob = 1h;

std::string_view step_of(const JobRecord& record) {
  const size_t dot = record.id.find('.');
  return dot == std::string::npos ? "" : std::string_view(record.id).substr(dot + 1);
}

// Step 0 of `srun a : b` is listed as 0+0 and 0+1.
bool is_wanted_step(std::string_view step, std::string_view wanted) {
  return step == wanted || step.substr(0, step.find('+')) == wanted;
}

Period period_of(const JobRecord& record, Time now) {
  return {*record.start, std::max(record.end.value_or(now), *record.start + 1s)};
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
    candidates.push_back({&record, period_of(record, now), first_submitted});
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

ChosenRun choose_run(std::span<const JobRecord> records, const JobId& id, Period wanted, Time now) {
  std::vector<Candidate> candidates = find_candidates(records, id, now);
  if (candidates.empty()) refuse(records, id);
  const size_t runs = candidates.size();
  const size_t records_of_one_run = last_run_of_each_part(candidates).size();
  const auto unwanted = [&](const Candidate& one) { return !one.period.overlaps(wanted); };
  if (!std::ranges::all_of(candidates, unwanted)) std::erase_if(candidates, unwanted);
  const std::vector<Candidate> chosen = last_run_of_each_part(candidates);

  ChosenRun job{.notes = describe(chosen, runs - records_of_one_run, id.text())};
  for (const Candidate& each : chosen) job.allocations.push_back({each.record->hosts, each.period});
  const JobRecord& latest = records.back();
  if (!latest.start && latest.id == id.job) {
    job.notes.push_back(fmt::format(
        "The latest job {} is {}, and has not run; this is the run before.", id.job, latest.state));
  }
  return job;
}

std::vector<Job> jobs_in(std::span<const JobRecord> records, Period period, Time now) {
  std::vector<Job> jobs;
  std::map<std::string, size_t> latest;  // in `jobs`, by id
  for (const Candidate& each : find_candidates(records, {}, now)) {
    const JobRecord& record = *each.record;
    const std::string id = record.id.substr(0, record.id.find('+'));
    const auto before = latest.find(id);
    // The parts of a heterogeneous job run side by side. A requeued job's runs do not.
    const bool same_run =
        before != latest.end() && (jobs[before->second].state == "RESIZING" ||
                                   jobs[before->second].period.overlaps(each.period));
    if (!same_run) {
      latest[id] = jobs.size();
      jobs.push_back({.id = id, .user = record.user, .name = record.name, .period = each.period});
    }
    Job& job = jobs[latest[id]];
    if (!job.running) job.state = record.state.substr(0, record.state.find(' '));
    job.running |= !record.end;
    job.period = hull(job.period, each.period);
    job.allocations.push_back({record.hosts, each.period});
  }
  std::erase_if(jobs, [&](const Job& job) { return !job.period.overlaps(period); });
  return jobs;
}

}  // namespace perfmgr::slurm
