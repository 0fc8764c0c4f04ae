#include "base/command_parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace perfmgr {
namespace {

void declare_options(CLI::App& app, std::span<const Option> options) {
  for (const Option& option : options) {
    if (option.value_name.empty()) {
      app.add_flag("--" + option.name)->disable_flag_override()->take_all();
    } else {
      app.add_option("--" + option.name)->type_name(option.value_name)->take_all();
    }
  }
}

void declare_command(CLI::App& app, const CommandSpec& command) {
  CLI::App& own = *app.add_subcommand(command.name);
  declare_options(own, command.options);
  for (const Option& positional : command.positionals) {
    own.add_option(positional.name)->allow_extra_args(positional.repeatable)->take_all();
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
  app.allow_extras()->fallthrough()->require_subcommand(0, 1);
  app.add_flag("-h,--help");
  app.add_flag("--version");
  declare_options(app, program.options);
  for (const CommandSpec& command : program.commands) declare_command(app, command);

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

}  // namespace perfmgr
