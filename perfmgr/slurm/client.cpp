#include "perfmgr/slurm/client.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <random>

#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "naming/host_list.h"

namespace perfmgr::slurm {
namespace {

using namespace std::chrono_literals;

// About 200,000 records.
constexpr size_t kOutputLimit = size_t{32} << 20;
constexpr int kNotFound = 127;
// For the questions that an answer can do without.
constexpr Milliseconds kShortPatience = 5s;

// People set these in their profiles, and each would leave jobs out.
constexpr std::array kSqueueFilters{"SQUEUE_ACCOUNT",   "SQUEUE_LICENSES", "SQUEUE_NAMES",
                                    "SQUEUE_PARTITION", "SQUEUE_QOS",      "SQUEUE_USERS"};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_absent(const ProcessResult& result) {
  return result.exit_code == kNotFound ||
         contains(result.errors, "Could not establish a configuration source") ||
         contains(result.errors, "Unable to process configuration file");
}

std::vector<JobRecord> read_records(const ProcessResult& result, std::string_view separator) {
  if (result.output.size() >= kOutputLimit) {
    throw Error("Slurm lists too many jobs, tasks or steps to read. Ask about fewer.");
  }
  // A site's wrapper may keep sacct's usual separator.
  return parse_records(result.output, contains(result.output, separator) ? separator : "|");
}

std::string sacct_time(Time time) { return format_utc(time).substr(0, 19); }

}  // namespace

// An open page asks about congestion every few seconds, and each must not be a load on slurmdbd.
struct Client::Answers {
  static constexpr Milliseconds kLife = 30s;
  static constexpr size_t kMostBytes = size_t{4} << 20;

  // A job's name may hold bars and line breaks, and so could pass for a record of somebody else's
  // job if its owner knew the separator.
  const std::string separator = fmt::format("|{:08x}", std::random_device()());
  const Instant made = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::map<std::vector<std::string>, ProcessResult> by_command;
  size_t bytes = 0;

  static std::shared_ptr<Answers> recent() {
    static std::mutex guard;
    static std::shared_ptr<Answers> shared;
    const std::lock_guard lock(guard);
    if (!shared || std::chrono::steady_clock::now() - shared->made > kLife) {
      shared = std::make_shared<Answers>();
    }
    return shared;
  }

  std::optional<ProcessResult> find(const std::vector<std::string>& command) {
    const std::lock_guard lock(mutex);
    const auto found = by_command.find(command);
    return found == by_command.end() ? std::nullopt : std::optional(found->second);
  }

  void keep(std::vector<std::string> command, const ProcessResult& result) {
    const std::lock_guard lock(mutex);
    bytes += result.output.size() + result.errors.size();
    if (bytes <= kMostBytes) by_command.emplace(std::move(command), result);
  }
};

Client::Client(Settings settings)
    : settings_(std::move(settings)),
      answers_(settings_.reuse_answers ? Answers::recent() : std::make_shared<Answers>()) {}

// Seconds since the epoch, and UTC, are not ambiguous in the hour that autumn repeats.
ProcessResult Client::run(std::vector<std::string> command, Milliseconds longest) {
  if (auto kept = answers_->find(command)) return std::move(*kept);
  if (waited_ >= settings_.patience) return {.timed_out = true};
  std::vector<std::string> arguments{"env"};
  for (const char* variable : kSqueueFilters) arguments.insert(arguments.end(), {"-u", variable});
  arguments.insert(arguments.end(), {"SLURM_TIME_FORMAT=%s", "TZ=UTC0"});
  arguments.insert(arguments.end(), command.begin(), command.end());
  const Instant started = std::chrono::steady_clock::now();
  ProcessResult result = run_process({.arguments = std::move(arguments),
                                      .timeout = std::min(longest, settings_.patience - waited_),
                                      .output_limit = kOutputLimit});
  waited_ += std::chrono::ceil<Milliseconds>(std::chrono::steady_clock::now() - started);
  answers_->keep(std::move(command), result);
  return result;
}

std::vector<std::string> Client::on_cluster(std::vector<std::string> command) const {
  if (!settings_.cluster.empty()) command.push_back("--clusters=" + settings_.cluster);
  return command;
}

std::vector<JobRecord> Client::ask(std::vector<std::string> sacct_options,
                                   std::optional<std::vector<std::string>> squeue_options) {
  const std::string& separator = answers_->separator;
  // Without --duplicates, a job that was requeued and waits again seems never to have run.
  sacct_options.insert(sacct_options.begin(),
                       {"sacct", "--noheader", "--parsable2", "--delimiter=" + separator,
                        "--format=" + std::string(kRecordFields), "--duplicates"});
  used_controller_ = false;
  const ProcessResult sacct = run(on_cluster(std::move(sacct_options)));
  if (sacct.succeeded()) return read_records(sacct, separator);
  if (sacct.exit_code == kNotFound) throw Absent("sacct is not on PATH.");
  if (is_absent(sacct)) throw Absent("sacct {}.", sacct.outcome());
  if (sacct.timed_out)
    throw Error("sacct gave no answer in {}.", format_duration(settings_.patience));

  // Another cluster's controller is found through the accounting.
  if (squeue_options && settings_.cluster.empty()) {
    constexpr std::array kFields{"%i", "%T", "%V", "%S", "%e", "0", "%N", "%u", "%j"};
    squeue_options->insert(squeue_options->begin(),
                           {"squeue", "--noheader", "--all", "--states=all",
                            fmt::format("--format={}", fmt::join(kFields, separator))});
    const ProcessResult squeue = run(std::move(*squeue_options), kShortPatience);
    used_controller_ = squeue.succeeded();
    if (used_controller_) return read_records(squeue, separator);
  }
  throw Error("sacct {}.", sacct.outcome());
}

std::vector<JobRecord> Client::records_of(const JobId& id) {
  const std::string job = "--jobs=" + id.job;
  if (!id.step.empty()) return ask({job}, std::nullopt);
  return ask({job, "--allocations"}, std::vector{job});
}

std::vector<JobRecord> Client::records_in(Period period) {
  // Rounded, so that questions about the last hour are alike for a while.
  using Step = std::chrono::duration<int64_t, std::ratio<300>>;
  return ask({"--allusers", "--allocations",
              "--starttime=" + sacct_time(std::chrono::floor<Step>(period.since)),
              "--endtime=" + sacct_time(std::chrono::ceil<Step>(period.until))},
             std::vector<std::string>());
}

// sacctmgr lists the setting of slurm.conf, and then that of slurmdbd.conf.
bool Client::has_private_jobs() {
  const ProcessResult result =
      run({used_controller_ ? "scontrol" : "sacctmgr", "show", "config"}, kShortPatience);
  const auto hides_jobs = [](std::string_view line) {
    return line.starts_with("PrivateData") && contains(line, "jobs");
  };
  return result.timed_out ||
         std::ranges::any_of(naming::split_list(result.output, "\n"), hides_jobs);
}

bool Client::hides_jobs_from_user() {
  if (getuid() == 0 || !has_private_jobs()) return false;
  if (used_controller_) return true;
  const ProcessResult user = run({"id", "-un"}, kShortPatience);
  if (!user.succeeded()) return true;
  const ProcessResult level = run({"sacctmgr", "--noheader", "--parsable2", "show", "user",
                                   "name=" + std::string(trim(user.output)), "format=AdminLevel"},
                                  kShortPatience);
  return !level.output.starts_with("Operator") && !level.output.starts_with("Admin");
}

const std::map<std::string, std::string>& Client::host_names() {
  if (host_names_) return *host_names_;
  host_names_.emplace();
  const ProcessResult result =
      run(on_cluster({"sinfo", "--noheader", "--all", "--Node", "--format=%N|%n"}), kShortPatience);
  if (!result.succeeded()) return *host_names_;
  for (const std::string_view line : naming::split_list(result.output, "\n")) {
    const auto fields = naming::split_list(line, "|");
    if (fields.size() != 2) continue;
    host_names_->emplace(fields[0], fields[1].substr(0, fields[1].find('.')));
  }
  return *host_names_;
}

}  // namespace perfmgr::slurm
