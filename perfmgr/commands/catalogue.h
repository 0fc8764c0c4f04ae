#pragma once

#include "perfmgr/history/command.h"

namespace perfmgr::commands {

// Every question that can be asked, in the order of --help.
std::span<const history::Command> all_commands();

// Null if there is none of that name.
const history::Command* find_command(std::string_view name);

}  // namespace perfmgr::commands
