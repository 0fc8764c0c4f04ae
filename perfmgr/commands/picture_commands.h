#pragma once

#include "perfmgr/history/command.h"

// The commands whose answers stay small enough for a browser on any fabric. See docs/web.md.
namespace perfmgr::commands {

history::Command switches_command();
history::Command heat_command();
history::Command search_command();

}  // namespace perfmgr::commands
