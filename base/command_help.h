#pragma once

#include <string>

#include "base/command_line.h"

namespace perfmgr {

// What --help prints, for one command or, if that is null, for the program.
std::string format_help(const ProgramSpec& program, const CommandSpec* command);

}  // namespace perfmgr
