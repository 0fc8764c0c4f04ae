#pragma once

#include "perfmgr/history/command.h"

// The commands that show what is stored without judging it. docs/query.md describes each.
namespace perfmgr::commands {

history::Command status_command();
history::Command ports_command();
history::Command history_command();
history::Command top_command();
history::Command errors_command();
history::Command events_command();
history::Command watch_command();
history::Command topology_command();
history::Command export_command();
history::Command sql_command();
history::Command backup_command();

}  // namespace perfmgr::commands
