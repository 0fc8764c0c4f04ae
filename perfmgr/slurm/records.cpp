#include "perfmgr/slurm/records.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace perfmgr::slurm {
namespace {

enum Field : uint8_t {
  kId,
  kState,
  kSubmit,
  kStart,
  kEnd,
  kSuspended,
  kNodeList,
  kUser,
  kName,
  kFields
};

constexpr size_t kLongestName = 200;

// Takes the text before the separator, and the separator, off the front.
std::string_view take(std::string_view& text, std::string_view separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + separator.size()));
  return first;
}

// Each program has words of its own for a time that has not come, or never will.
std::optional<Time> read_time(std::string_view text) {
  if (text == "Unknown" || text == "None" || text == "NONE" || text == "N/A") return {};
  uint32_t seconds = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
    throw Error(
        "sacct printed the time '{:.40}', although SLURM_TIME_FORMAT asked for seconds. A wrapper "
        "may be resetting that.",
        printable(text));
  }
  return Time(std::chrono::seconds(seconds));
}

// squeue gives such a job's time limit as its end.
bool is_under_way(std::string_view state) {
  constexpr std::array<std::string_view, 5> kStates{"RUNNING", "SUSPENDED", "CONFIGURING",
                                                    "STOPPED", "SIGNALING"};
  return std::ranges::count(kStates, state) > 0;
}

// None if the line has too few fields.
std::optional<JobRecord> read_record(std::string_view line, std::string_view separator) {
  std::array<std::string_view, kFields> fields;
  for (size_t i = 0; i < kName; ++i) {
    if (i < kNodeList && line.find(separator) == std::string_view::npos) return {};
    fields[i] = trim(take(line, separator));
  }
  JobRecord record{.id = printable(fields[kId]),
                   .state = printable(fields[kState]),
                   .submitted = read_time(fields[kSubmit]).value_or(Time()),
                   .was_suspended = fields[kSuspended].find_first_not_of("0:") != std::string::npos,
                   .hosts = std::string(fields[kNodeList]),
                   .user = printable(fields[kUser]),
                   .name = printable(trim(line).substr(0, kLongestName))};
  if (!is_under_way(record.state)) record.end = read_time(fields[kEnd]);
  // A job that was cancelled in the queue can have a start.
  if (!record.hosts.empty() && record.hosts != "None assigned") {
    record.start = read_time(fields[kStart]);
  }
  return record;
}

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

}  // namespace

std::vector<JobRecord> parse_records(std::string_view output, std::string_view separator) {
  std::vector<JobRecord> records;
  while (!output.empty()) {
    const std::string_view line = take(output, "\n");
    if (auto record = read_record(line, separator)) {
      records.push_back(std::move(*record));
    } else if (records.empty() && !trim(line).empty()) {
      throw Error("sacct printed '{}', and not the fields {}. A wrapper may be changing them.",
                  printable(line.substr(0, 200)), kRecordFields);
    } else if (!trim(line).empty() && records.back().name.size() < kLongestName) {
      // Slurm prints the line breaks in a name as they are.
      records.back().name += " " + printable(trim(line).substr(0, kLongestName));
    }
  }
  return records;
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

}  // namespace perfmgr::slurm
