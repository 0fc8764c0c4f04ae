#include "perfmgr/cli/command_line.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "perfmgr/cli/parser.h"

namespace perfmgr {
namespace {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

template <typename Items>
std::string suggest_name(std::string_view word, const Items& items, std::string_view prefix = "") {
  std::vector<std::string> names;
  for (const auto& item : items) names.push_back(std::string(prefix) + item.name);
  return did_you_mean(word, std::vector<std::string_view>(names.begin(), names.end()));
}

void check_values(const Option& option, std::string_view label, const Arguments& arguments) {
  if (option.required && !arguments.has(option.name)) throw UsageError("{} is missing.", label);
  const std::span<const std::string> values = arguments.all(option.name);
  if (!option.repeatable &&
      std::ranges::adjacent_find(values, std::not_equal_to()) != values.end()) {
    throw UsageError("{} is given more than once, with different values. Give one.", label);
  }
  if (option.choices.empty()) return;
  for (const std::string& value : values) {
    if (std::ranges::count(option.choices, value) > 0) continue;
    throw UsageError("{} cannot be '{}'. Choose from {}.", label, value,
                     fmt::join(option.choices, ", "));
  }
}

// The program's options and the command's, as one command.
CommandSpec combine(const ProgramSpec& program, const CommandSpec* command) {
  CommandSpec all = command ? *command : CommandSpec();
  all.options.insert(all.options.end(), program.options.begin(), program.options.end());
  return all;
}

[[noreturn]] void refuse(std::string_view word, const ProgramSpec& program,
                         const CommandSpec* command) {
  if (word.starts_with('-')) {
    word = word.substr(0, word.find('='));
    const CommandSpec all = combine(program, command);
    if (word.starts_with("--") && std::ranges::count(all.options, word.substr(2), &Option::name)) {
      throw UsageError("'{}' belongs after the command.", word);
    }
    throw UsageError("unknown option '{}'.{}", word, suggest_name(word, all.options, "--"));
  }
  if (command || program.commands.empty()) throw UsageError("unexpected argument '{}'.", word);
  throw UsageError("unknown command '{}'.{}", word, suggest_name(word, program.commands));
}

void check_words(const ParsedWords& parsed, const ProgramSpec& program,
                 const CommandSpec* command) {
  try {
    if (!parsed.mistake.empty()) throw UsageError("{}.", parsed.mistake);
    if (!parsed.unexpected.empty()) refuse(parsed.unexpected.front(), program, command);
    if (!command && !program.commands.empty()) {
      std::vector<std::string_view> names;
      for (const CommandSpec& each : program.commands) names.emplace_back(each.name);
      throw UsageError("a command is missing. Choose from {}.", fmt::join(names, ", "));
    }
    check_arguments(combine(program, command), parsed.invocation.arguments);
  } catch (const UsageError& error) {
    throw UsageError("{} See '{}{} --help'.", error.what(), program.name,
                     command ? " " + command->name : "");
  }
}

int answer(const ParsedWords& parsed, const ProgramSpec& program, const CommandSpec* command,
           const std::function<int(const Invocation&)>& run) {
  if (parsed.invocation.arguments.has("help")) {
    fmt::print("{}", format_help(program, command));
    return 0;
  }
  if (parsed.invocation.arguments.has("version")) {
    fmt::print("{} {}\n", program.name, version());
    return 0;
  }
  check_words(parsed, program, command);
  return run(parsed.invocation);
}

}  // namespace

std::span<const std::string> Arguments::all(std::string_view name) const {
  const auto found = values.find(name);
  if (found == values.end()) return {};
  return found->second;
}

std::optional<std::string> Arguments::get(std::string_view name) const {
  const auto given = all(name);
  if (given.empty()) return {};
  return given.back();
}

std::string Arguments::get_or(std::string_view name, std::string_view fallback) const {
  return get(name).value_or(std::string(fallback));
}

void check_arguments(const CommandSpec& command, const Arguments& arguments) {
  std::vector<Option> known = command.options;
  known.insert(known.end(), command.positionals.begin(), command.positionals.end());
  for (const auto& [name, values] : arguments.values) {
    if (std::ranges::count(known, name, &Option::name) > 0) continue;
    throw UsageError("unknown option '{}'.{}", name, suggest_name(name, known));
  }
  for (const Option& option : command.positionals) {
    check_values(option, option.value_name, arguments);
  }
  for (const Option& option : command.options) check_values(option, "--" + option.name, arguments);
}

int run_program(const ProgramSpec& program, int argc, const char* const* argv,
                const std::function<int(const Invocation&)>& run) {
  const ParsedWords parsed = parse_words(program, argc, argv);
  const auto chosen =
      std::ranges::find(program.commands, parsed.invocation.command, &CommandSpec::name);
  const CommandSpec* command = chosen == program.commands.end() ? nullptr : &*chosen;
  try {
    const int code = answer(parsed, program, command, run);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
      throw Error("cannot write the output: {}", std::strerror(errno));
    }
    return code;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program.name.c_str(), printable(error.what()).c_str());
    if (command && command->failure_code) return *command->failure_code;
    return dynamic_cast<const UsageError*>(&error) ? kMisused : kFailed;
  }
}

}  // namespace perfmgr
