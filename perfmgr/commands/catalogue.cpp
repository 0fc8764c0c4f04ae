#include "perfmgr/commands/catalogue.h"

#include <algorithm>

#include "perfmgr/analysis/commands.h"
#include "perfmgr/commands/basic_commands.h"
#include "perfmgr/commands/picture_commands.h"
#include "perfmgr/health/health_command.h"

namespace perfmgr::commands {

std::span<const history::Command> all_commands() {
  static const std::vector<history::Command> all{
      status_command(),
      ports_command(),
      history_command(),
      top_command(),
      errors_command(),
      events_command(),
      health::health_command(),
      analysis::congestion_command(),
      analysis::job_command(),
      analysis::compare_command(),
      watch_command(),
      topology_command(),
      switches_command(),
      heat_command(),
      search_command(),
      export_command(),
      sql_command(),
      backup_command(),
  };
  return all;
}

const history::Command* find_command(std::string_view name) {
  const auto all = all_commands();
  const auto found = std::ranges::find(
      all, name, [](const auto& command) { return std::string_view(command.spec.name); });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace perfmgr::commands
