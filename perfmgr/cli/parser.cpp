#include "perfmgr/cli/parser.h"

#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

namespace perfmgr {
namespace {

constexpr size_t kLineWidth = 80;
constexpr size_t kNameWidth = 30;

std::string wrap(std::string text, size_t width) {
  for (size_t start = 0; start + width < text.size(); ++start) {
    const size_t space = text.rfind(' ', start + width);
    start = std::min(text.find('\n', start), space > start ? space : text.npos);
    if (start == text.npos) break;
    text[start] = '\n';
  }
  return text;
}

std::string describe(const Option& option) {
  std::vector<std::string> notes;
  if (option.required) notes.emplace_back("required");
  if (!option.choices.empty()) notes.push_back(fmt::to_string(fmt::join(option.choices, ", ")));
  if (!option.shown_default.empty()) notes.push_back("default: " + option.shown_default);
  return notes.empty() ? option.help : fmt::format("{} ({})", option.help, fmt::join(notes, "; "));
}

std::string help_entry(const std::string& name, const std::string& help) {
  const std::string next_line = "\n" + std::string(kNameWidth, ' ');
  std::string text = "  " + name;
  text += text.size() < kNameWidth ? std::string(kNameWidth - text.size(), ' ') : next_line;
  for (const char c : wrap(help, kLineWidth - kNameWidth)) {
    text += c == '\n' ? next_line : std::string(1, c);
  }
  return text + "\n";
}

std::string help_entries(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const std::string value = option.value_name.empty() ? "" : " " + option.value_name;
    text += help_entry("--" + option.name + value, describe(option));
  }
  return text;
}

std::string help_section(std::string_view heading, const std::string& entries) {
  return entries.empty() ? "" : fmt::format("\n{}:\n{}", heading, entries);
}

std::string command_usage(const ProgramSpec& program, const CommandSpec& command) {
  std::string usage = fmt::format("Usage: {} {} [OPTIONS]", program.name, command.name);
  std::string positionals;
  for (const Option& positional : command.positionals) {
    const std::string word = positional.value_name + (positional.repeatable ? "..." : "");
    usage += positional.required ? " " + word : " [" + word + "]";
    positionals += help_entry(positional.value_name, describe(positional));
  }
  return usage + "\n" + help_section("Positionals", positionals) +
         help_section("Options", help_entries(command.options)) +
         help_section("Global options", help_entries(program.options));
}

std::string program_usage(const ProgramSpec& program) {
  std::string commands;
  for (const CommandSpec& command : program.commands) {
    commands += help_entry(command.name, command.summary);
  }
  const std::string options = help_entries(program.options) +
                              help_entry("-h,--help", "Show this help") +
                              help_entry("--version", "Show the version");
  return fmt::format("Usage: {} [OPTIONS]{}\n", program.name, commands.empty() ? "" : " COMMAND") +
         help_section("Options", options) + help_section("Commands", commands);
}

void declare_options(CLI::App& app, std::span<const Option> options) {
  for (const Option& option : options) {
    const std::string name = "--" + option.name;
    CLI::Option* added = option.value_name.empty()
                             ? app.add_flag(name)->disable_flag_override()
                             : app.add_option(name)->type_name(option.value_name);
    added->take_all();
  }
}

void declare_program(CLI::App& app, const ProgramSpec& program) {
  declare_options(app, program.options);
  app.add_flag("-h,--help");
  app.add_flag("--version");
  app.require_subcommand(0, 1);
  for (const CommandSpec& command : program.commands) {
    CLI::App& own = *app.add_subcommand(command.name);
    declare_options(own, command.options);
    for (const Option& positional : command.positionals) {
      own.add_option(positional.name)->allow_extra_args(positional.repeatable)->take_all();
    }
  }
}

void collect(const CLI::App& app, Arguments& arguments) {
  // Newer versions of CLI11 list the program's options again among a command's.
  std::vector<const CLI::Option*> inherited;
  if (app.get_parent()) inherited = app.get_parent()->get_options();
  for (const CLI::Option* option : app.get_options()) {
    if (std::ranges::count(inherited, option) > 0) continue;
    for (const std::string& value : option->results()) {
      arguments.add(option->get_single_name(), value);
    }
  }
}

// CLI11 would give "--listen=" the next word for its value.
std::vector<std::string> words_in_reverse(int argc, const char* const* argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    std::string word = argv[i];
    if (i == 1 && word == "help") word = "--help";
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      word.pop_back();
      words.emplace_back();
    }
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace

ParsedWords parse_words(const ProgramSpec& program, int argc, const char* const* argv) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->fallthrough();
  declare_program(app, program);

  ParsedWords parsed;
  try {
    app.parse(words_in_reverse(argc, argv));
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string last = argv[argc - 1];
    const bool lacks_value = last.starts_with("--") && last.find('=') == std::string::npos;
    parsed.mistake = lacks_value ? last + " needs a value" : error.what();
  } catch (const CLI::ParseError& error) {
    parsed.mistake = error.what();
  }
  collect(app, parsed.invocation.arguments);
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->parsed()) continue;
    parsed.invocation.command = command->get_name();
    collect(*command, parsed.invocation.arguments);
  }
  parsed.unexpected = app.remaining(true);
  std::erase(parsed.unexpected, "--");
  return parsed;
}

// CLI11's own layout changes from one version to the next.
std::string format_help(const ProgramSpec& program, const CommandSpec* command) {
  const std::string& details = command ? command->details : program.details;
  const std::string& summary = command ? command->summary : program.summary;
  std::string examples;
  for (const auto& [line, purpose] : command ? command->examples : program.examples) {
    examples += fmt::format("  {}\n{}", line, purpose.empty() ? "" : "      " + purpose + "\n");
  }
  return wrap(summary + (details.empty() ? "" : "\n\n" + details) + "\n", kLineWidth) + "\n" +
         (command ? command_usage(program, *command) : program_usage(program)) +
         help_section("Examples", examples);
}

}  // namespace perfmgr
