#include "perfmgr/analysis/slurm.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "perfmgr/commands/time_text.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

// The largest array that Slurm allows has four million tasks; this holds about 200,000.
constexpr size_t kOutputLimit = size_t{16} << 20;
constexpr int kNotFound = 127;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Anything else could pass for an option of sacct, or for a list of jobs.
void check_id(std::string_view job) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '+' || c == '.';
  };
  if (job.empty() || job.size() > 64 || !is_digit(job[0]) || !std::ranges::all_of(job, allowed)) {
    throw UsageError("'{}' is not a Slurm job id. Give one such as 4711, 4711.0, 4711_3 or 4711+1.",
                     printable(job.substr(0, 64)));
  }
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

// A time that has not come is "Unknown", and one that never will is "None".
std::optional<Time> read_time(std::string_view text, Time now) {
  if (text.empty() || !is_digit(text[0])) return {};
  try {
    return commands::parse_time(text, now);
  } catch (const UsageError&) {
    throw Error("sacct printed the time '{}', which cannot be read.", printable(text));
  }
}

}  // namespace

std::vector<Allocation> parse_sacct(std::string_view output, std::string_view job, Time now) {
  const bool wants_step = job.find('.') != std::string_view::npos;
  std::vector<Allocation> allocations;
  std::string_view state_of_unstarted;
  for (const std::string_view line : split(output, '\n')) {
    if (line.empty()) continue;
    const auto fields = split(line, '|');
    if (fields.size() < 5) {
      throw Error("sacct printed '{}', where five fields were expected.",
                  printable(line.substr(0, 200)));
    }
    // Asked for a step, sacct may list its job too; asked for a job, it lists the steps.
    const std::string_view id = fields[0];
    const size_t dot = id.find('.');
    if ((dot != std::string_view::npos) != wants_step) continue;
    if (wants_step && !job.ends_with(id.substr(dot))) continue;
    const auto start = read_time(fields[2], now);
    const auto end = read_time(fields[3], now);
    if (!start || fields[4].empty() || fields[4] == "None assigned") {
      state_of_unstarted = fields[1];
      continue;
    }
    allocations.push_back({.id = printable(id),
                           .hosts = std::string(fields[4]),
                           .period = {*start, std::max(end.value_or(now), *start + 1s)},
                           .running = !end});
  }
  if (!allocations.empty()) return allocations;
  if (!state_of_unstarted.empty()) {
    throw Error("Slurm job {} has not run: it is {}.", job, printable(state_of_unstarted));
  }
  throw Error(
      "sacct knows no job {}. Check the id; if Slurm hides other users' jobs, ask as an "
      "administrator, or use --hosts with --since and --until.",
      job);
}

std::vector<Allocation> ask_slurm(std::string_view job, Time now) {
  check_id(job);
  // Epoch seconds are the same in every time zone, and in the hour that autumn repeats.
  ProcessRequest request{
      .arguments = {"env", "SLURM_TIME_FORMAT=%s", "sacct", "--noheader", "--parsable2",
                    "--format=JobID,State,Start,End,NodeList", "--jobs=" + std::string(job)},
      .timeout = 30s,
      .output_limit = kOutputLimit};
  if (job.find('.') == std::string_view::npos) request.arguments.emplace_back("--allocations");
  const ProcessResult result = run_process(request);
  if (result.exit_code == kNotFound) {
    throw Error("sacct is not on PATH. Add it, or use --hosts with --since and --until.");
  }
  if (!result.succeeded()) throw Error("sacct {}", result.outcome());
  if (result.output.size() >= kOutputLimit) {
    throw Error("Slurm job {} has too many tasks to take together. Ask about one, as {}_0.", job,
                job);
  }
  return parse_sacct(result.output, job, now);
}

}  // namespace perfmgr::analysis
