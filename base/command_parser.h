#pragma once

#include <string>
#include <vector>

#include "base/command_line.h"

namespace perfmgr {

// A command line sorted into its parts, not yet judged.
struct ParsedWords {
  Invocation invocation;  // "help" and "version" are flags here
  std::vector<std::string> unexpected;
  std::string mistake;  // why parsing stopped early, if it did
};

// The only user of CLI11, which is slow to compile.
ParsedWords parse_words(const ProgramSpec& program, int argc, const char* const* argv);

}  // namespace perfmgr
