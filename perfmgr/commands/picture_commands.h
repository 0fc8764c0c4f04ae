#pragma once

#include "perfmgr/commands/command.h"

// The commands whose answers stay small enough for a browser on any fabric. See docs/web.md.
namespace perfmgr::commands {

Command switches_command();
Command heat_command();
Command search_command();

}  // namespace perfmgr::commands
