#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Programs describe their command line as plain data. Values stay text, for the caller to parse.
namespace perfmgr {

// An option, a flag or a positional argument.
struct Option {
  std::string name;        // "since": no dashes; its key in Arguments
  std::string value_name;  // "TIME"; empty for a flag
  std::string help;
  std::string shown_default;         // for help only: it never appears in Arguments
  std::vector<std::string> choices;  // empty if any value will do
  bool required = false;
  bool repeatable = false;  // otherwise two different values are a mistake
};

struct Example {
  std::string command;  // the whole line, with the program's name
  std::string purpose;
};

struct CommandSpec {
  std::string name;
  std::string summary;
  std::vector<Option> positionals;
  std::vector<Option> options;
  std::vector<Example> examples;
  std::string details;              // more about it, for its own --help
  std::optional<int> failure_code;  // for every failure, in place of 1 and 2
};

struct ProgramSpec {
  std::string name;
  std::string summary;
  std::vector<Option> options;        // accepted before and after the command
  std::vector<CommandSpec> commands;  // if there are any, one must be chosen
  std::vector<Example> examples;
  std::string details;
};

// What was given, by Option::name. A flag has the value "true".
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;

  void add(const std::string& name, std::string value) { values[name].push_back(std::move(value)); }
  bool has(std::string_view name) const { return values.contains(name); }
  std::optional<std::string> get(std::string_view name) const;
  std::string get_or(std::string_view name, std::string_view fallback) const;
  std::span<const std::string> all(std::string_view name) const;
};

// Throws UsageError for a name that the command lacks, a value outside its choices, two values
// where one is taken, or a required one that is missing. A command line has been checked already.
void check_arguments(const CommandSpec& command, const Arguments& arguments);

struct Invocation {
  std::string command;  // empty if the program has none
  Arguments arguments;  // the program's options and the command's
};

// The whole of main(). Answers --help and --version itself, and otherwise returns what `run` does.
// An exception becomes "program: message" on standard error and exit code 1, or 2 for UsageError.
int run_program(const ProgramSpec& program, int argc, const char* const* argv,
                const std::function<int(const Invocation&)>& run);

}  // namespace perfmgr
