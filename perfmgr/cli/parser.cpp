#include "perfmgr/cli/parser.h"

#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace perfmgr {
namespace {

constexpr size_t kLineWidth = 80;
constexpr size_t kHelpWidth = 50;  // beside CLI11's column of names

// Before version 2.5, CLI11 breaks no lines itself.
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
  return wrap(
      notes.empty() ? option.help : fmt::format("{} ({})", option.help, fmt::join(notes, "; ")),
      kHelpWidth);
}

void declare_options(CLI::App& app, std::span<const Option> options,
                     const char* group = "Options") {
  for (const Option& option : options) {
    const std::string name = "--" + option.name;
    CLI::Option* added = option.value_name.empty()
                             ? app.add_flag(name)->disable_flag_override()
                             : app.add_option(name)->type_name(option.value_name);
    added->take_all()->description(describe(option))->group(group);
  }
}

void declare_program(CLI::App& app, const ProgramSpec& program) {
  declare_options(app, program.options);
  app.add_flag("-h,--help")->description("Show this help")->group("Options");
  app.add_flag("--version")->description("Show the version")->group("Options");
  app.require_subcommand(0, 1);
  for (const CommandSpec& command : program.commands) {
    CLI::App& own =
        *app.add_subcommand(command.name, wrap(command.summary, kHelpWidth))->group("Commands");
    declare_options(own, command.options);
    for (const Option& positional : command.positionals) {
      own.add_option(positional.name)->allow_extra_args(positional.repeatable)->take_all();
    }
  }
}

void collect(const CLI::App& app, Arguments& arguments) {
  for (const CLI::Option* option : app.get_options()) {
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

std::string format_help(const ProgramSpec& program, const CommandSpec* command) {
  const std::string& details = command ? command->details : program.details;
  CLI::App app(wrap((command ? command->summary : program.summary) +
                        (details.empty() ? "" : "\n\n" + details) + "\n",
                    kLineWidth),
               command ? program.name + " " + command->name : program.name);
  app.set_help_flag();
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  if (command) {
    for (const Option& positional : command->positionals) {
      app.add_option(positional.value_name)
          ->description(describe(positional))
          ->option_text(" ")
          ->required(positional.required)
          ->expected(1, positional.repeatable ? -1 : 1);
    }
    declare_options(app, command->options);
    declare_options(app, program.options, "Global options");
  } else {
    declare_program(app, program);
    app.require_subcommand(1);
  }
  std::string text = app.help();
  const std::vector<Example>& examples = command ? command->examples : program.examples;
  if (!examples.empty()) text += "Examples:\n";
  for (const auto& [line, purpose] : examples) {
    text += fmt::format("  {}\n{}", line, purpose.empty() ? "" : "      " + purpose + "\n");
  }
  return text;
}

}  // namespace perfmgr
