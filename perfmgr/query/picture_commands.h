#pragma once

#include "perfmgr/commands/command.h"

// The commands whose answers stay small enough for a browser on any fabric. See docs/web.md.
namespace perfmgr::query {

commands::Command switches_command();
commands::Command heat_command();
commands::Command search_command();

}  // namespace perfmgr::query
