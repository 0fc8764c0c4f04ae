#include "base/command_help.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfmgr {
namespace {

constexpr size_t kLineWidth = 80;
constexpr size_t kHelpColumn = 28;

// Breaks lines at spaces. The first is taken to start at `indent` already.
std::string wrap(std::string_view text, size_t indent) {
  const size_t room = kLineWidth - indent;
  std::string wrapped;
  while (true) {
    size_t end = std::min(text.find('\n'), text.size());
    if (end > room) end = std::min({end, text.rfind(' ', room), text.find(' ', room)});
    wrapped.append(text.substr(0, end)) += '\n';
    if (end + 1 >= text.size()) return wrapped;
    text.remove_prefix(end + 1);
    wrapped.append(indent, ' ');
  }
}

std::string entry(std::string_view term, std::string_view help) {
  std::string line = fmt::format("  {}  ", term);
  if (line.size() > kHelpColumn) {
    line = fmt::format("  {}\n", term).append(kHelpColumn, ' ');
  } else {
    line.resize(kHelpColumn, ' ');
  }
  return line + wrap(help, kHelpColumn);
}

std::string describe(const Option& option) {
  std::string notes;
  for (const std::string& choice : option.choices) notes += (notes.empty() ? "" : ", ") + choice;
  if (!option.shown_default.empty()) {
    notes += (notes.empty() ? "default: " : "; default: ") + option.shown_default;
  }
  return notes.empty() ? option.help : fmt::format("{} ({})", option.help, notes);
}

std::string spelling(const Option& option) {
  return fmt::format("--{}{}{}", option.name, option.value_name.empty() ? "" : " ",
                     option.value_name);
}

std::string list_options(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) text += entry(spelling(option), describe(option));
  return text;
}

std::string list_examples(std::span<const Example> examples) {
  std::string text;
  for (const Example& example : examples) {
    text += fmt::format("  {}\n", example.command);
    if (!example.purpose.empty()) text += "      " + wrap(example.purpose, 6);
  }
  return text;
}

std::string synopsis(const CommandSpec& command) {
  std::string text = command.name;
  for (const Option& positional : command.positionals) {
    const std::string word = positional.value_name + (positional.repeatable ? "..." : "");
    text += positional.required ? " " + word : " [" + word + "]";
  }
  for (const Option& option : command.options) {
    if (option.required) text += " " + spelling(option);
  }
  return text;
}

std::string section(std::string_view title, std::string_view body) {
  return body.empty() ? "" : fmt::format("\n{}:\n{}", title, body);
}

std::string paragraph(std::string_view text) { return text.empty() ? "" : "\n" + wrap(text, 0); }

std::string program_help(const ProgramSpec& program) {
  std::string commands;
  for (const CommandSpec& command : program.commands) {
    commands += entry(synopsis(command), command.summary);
  }
  const std::string options =
      list_options(program.options) +
      entry("-h, --help", commands.empty() ? "Show this help" : "Show this help, or a command's") +
      entry("--version", "Show the version");
  return fmt::format("Usage: {} [OPTIONS]{}\n", program.name, commands.empty() ? "" : " COMMAND") +
         paragraph(program.summary) + paragraph(program.details) + section("Commands", commands) +
         section("Options", options) + section("Examples", list_examples(program.examples));
}

std::string command_help(const ProgramSpec& program, const CommandSpec& command) {
  std::string positionals;
  for (const Option& positional : command.positionals) {
    positionals += entry(positional.value_name, describe(positional));
  }
  return fmt::format("Usage: {} {} [OPTIONS]\n", program.name, synopsis(command)) +
         paragraph(command.summary) + paragraph(command.details) +
         section("Arguments", positionals) + section("Options", list_options(command.options)) +
         section("Global options", list_options(program.options)) +
         section("Examples", list_examples(command.examples));
}

}  // namespace

std::string format_help(const ProgramSpec& program, const CommandSpec* command) {
  return command ? command_help(program, *command) : program_help(program);
}

}  // namespace perfmgr
