#pragma once

#include "perfmgr/commands/command.h"

// The commands that show what is stored without judging it. docs/query.md describes each.
namespace perfmgr::commands {

Command status_command();
Command ports_command();
Command history_command();
Command top_command();
Command errors_command();
Command events_command();
Command watch_command();
Command topology_command();
Command export_command();
Command sql_command();
Command backup_command();

}  // namespace perfmgr::commands
