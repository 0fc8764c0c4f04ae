#pragma once

#include <string>
#include <vector>

#include "perfmgr/cli/command_line.h"

// All use of CLI11, which is slow to compile.
namespace perfmgr {

// A command line sorted into its parts, not yet checked.
struct ParsedWords {
  Invocation invocation;  // "help" and "version" are flags here
  std::vector<std::string> unexpected;
  std::string mistake;  // why parsing stopped early, if it did
};

ParsedWords parse_words(const ProgramSpec& program, int argc, const char* const* argv);

// What --help prints, for one command or, if that is null, for the program.
std::string format_help(const ProgramSpec& program, const CommandSpec* command);

}  // namespace perfmgr
