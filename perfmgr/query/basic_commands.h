#pragma once

#include "perfmgr/commands/command.h"

// The commands that show what is stored without judging it. docs/query.md describes each.
namespace perfmgr::query {

commands::Command status_command();
commands::Command ports_command();
commands::Command history_command();
commands::Command top_command();
commands::Command errors_command();
commands::Command events_command();
commands::Command watch_command();
commands::Command topology_command();
commands::Command export_command();
commands::Command sql_command();
commands::Command backup_command();

}  // namespace perfmgr::query
