#include "perfmgr/http/api.h"

#include <algorithm>
#include <cctype>
#include <mutex>

#include "base/text.h"
#include "base/utc_sentences.h"
#include "perfmgr/commands/catalogue.h"
#include "perfmgr/commands/command.h"

namespace perfmgr::http {
namespace {

// Tables that are held in memory. Those that are streamed are limited by their size in bytes.
constexpr size_t kMostRows = 250'000;
constexpr size_t kMostNotes = 4;
constexpr size_t kLongestFilename = 100;

const commands::Command& command_named(std::string_view name) {
  const commands::Command* command = commands::find_command(name);
  if (command && !command->local_only) return *command;
  if (command) {
    throw Refusal(Status::Forbidden, "'{}' is not served over HTTP. Run perfmgr-query {} instead.",
                  name, name);
  }
  std::vector<std::string_view> names;
  for (const commands::Command& other : commands::all_commands()) {
    if (!other.local_only) names.push_back(other.spec.name);
  }
  throw Refusal(Status::NotFound, "There is no report '{}'.{} {} lists them.", printable(name),
                did_you_mean(name, names), kApiPath);
}

bool is_local(const commands::Command& command, const std::string& option) {
  return std::ranges::count(command.local_options, option) != 0;
}

reports::Report index() {
  reports::Table table{.key = "reports", .columns = {{"name"}, {"summary"}, {"parameters"}}};
  for (const commands::Command& command : commands::all_commands()) {
    if (command.local_only) continue;
    reports::Words parameters;
    for (const Option& option : command.spec.positionals) parameters.push_back(option.name);
    for (const Option& option : command.spec.options) {
      if (!is_local(command, option.name)) parameters.push_back(option.name);
    }
    table.rows.push_back({command.spec.name, command.spec.summary, parameters});
  }
  return {.tables = {table}};
}

// The command line's options by the same names. The other fields choose the rendering.
struct Question {
  Arguments arguments;
  std::string format;
  std::string table;
  std::string filename;  // of a CSV
  bool utc_sentences = false;
};

// It goes into a header, and names a file on the client.
std::string plain_filename(const std::string& name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (name.size() > kLongestFilename || !name.ends_with(".csv") ||
      !std::ranges::all_of(name, plain)) {
    throw UsageError("filename is up to {} letters, digits, '-', '_' and '.', and ends in .csv.",
                     kLongestFilename);
  }
  return name;
}

std::string flag_value(const std::string& name, const std::string& value) {
  if (value.empty() || value == "true" || value == "1") return "true";
  if (value == "false" || value == "0") return "false";
  throw UsageError("{} is true or false, not '{}'.", name, printable(value));
}

Question question_of(const Request& request, const commands::Command& command) {
  const std::vector<Option>& options = command.spec.options;
  Arguments given;
  for (const auto& [name, value] : request.parameters) {
    if (is_local(command, name)) {
      throw Refusal(Status::Forbidden, "'{}' is not taken over HTTP. Run perfmgr-query instead.",
                    name);
    }
    const auto option = std::ranges::find(options, name, &Option::name);
    const bool flag = option != options.end() && option->value_name.empty();
    given.add(name, flag ? flag_value(name, value) : value);
  }
  CommandSpec spec = command.spec;
  spec.options.insert(spec.options.end(),
                      {{"format"}, {"table"}, {"filename"}, {.name = "times", .choices = {"utc"}}});
  check_arguments(spec, given);

  // A command whose only format of its own is a line of text is asked by shell scripts.
  const bool one_line = command.formats.size() == 1 && command.formats[0] == "text";
  const char* format = one_line ? "text" : "json";
  Question question{given, given.get_or("format", format), given.get_or("table", ""),
                    plain_filename(given.get_or("filename", "perfmgr-" + spec.name + ".csv")),
                    given.has("times")};
  question.arguments.values["format"] = {question.format};
  for (const Option& option : options) {
    if (option.value_name.empty() && given.get(option.name) == "false") {
      question.arguments.values.erase(option.name);
    }
  }
  return question;
}

// CSV has no place for notes, and one of them may be that this is a single shard.
Head csv_head(const reports::Report& report, std::string_view filename) {
  Head head{.content_type = "text/csv; charset=utf-8"};
  head.headers.emplace_back("Content-Disposition",
                            fmt::format("attachment; filename=\"{}\"", filename));
  for (size_t i = 0; i < std::min(report.notes.size(), kMostNotes); ++i) {
    head.headers.emplace_back("Perfmgr-Note", report.notes[i].substr(0, 500));
  }
  return head;
}

void answer_command(const Recording& recording, const commands::Command& command,
                    const Request& request, Answer& answer) {
  const Question question = question_of(request, command);
  const UtcSentences zone(question.utc_sentences);
  const reports::Style style{.format = commands::format_for(command, question.format),
                             .table = question.table};
  std::mutex checking;  // a command may work on several threads
  const auto cancelled = [&] {
    const std::scoped_lock turn(checking);
    return answer.cancelled();
  };
  commands::Input input(
      {.database = recording.database,
       .node_name_map = recording.node_name_map,
       .limits = {.deadline = answer.deadline(), .cancelled = cancelled, .rows = kMostRows},
       .remote = true,
       .serve_job_owners = recording.job_owners},
      question.arguments);
  const reports::Report report = commands::build_report(command, input);
  if (style.format == reports::Format::Json) answer.head.content_type = kJson;
  if (style.format == reports::Format::Csv) answer.head = csv_head(report, question.filename);
  reports::render(report, style, answer);
}

std::string_view command_name(const Request& request) {
  return std::string_view(request.path).substr(std::min(kApiPath.size() + 1, request.path.size()));
}

}  // namespace

bool is_quick_query(const Request& request) {
  const commands::Command* command = commands::find_command(command_name(request));
  return command && command->quick;
}

void answer_query(const Recording& recording, const Request& request, Answer& answer) {
  const std::string_view name = command_name(request);
  if (name.empty()) {
    answer.head.content_type = kJson;
    reports::render(index(), {.format = reports::Format::Json}, answer);
    return;
  }
  try {
    answer_command(recording, command_named(name), request, answer);
  } catch (const history::LimitError& error) {
    throw Refusal(Status::TooCostly, "{}", error.what());
  }
}

std::string error_as_json(std::string_view message) {
  reports::Report report;
  report.add_fact({"error"}, message);
  reports::StringOutput output;
  reports::render(report, {.format = reports::Format::Json}, output);
  return std::move(output.text);
}

}  // namespace perfmgr::http
