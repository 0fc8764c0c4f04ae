#pragma once

#include "perfmgr/commands/command.h"

namespace perfmgr::query {

// Every question that can be asked, in the order of --help.
std::span<const commands::Command> all_commands();

// Null if there is none of that name.
const commands::Command* find_command(std::string_view name);

}  // namespace perfmgr::query
