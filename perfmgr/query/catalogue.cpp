#include "perfmgr/query/catalogue.h"

#include <algorithm>

#include "perfmgr/analysis/commands.h"
#include "perfmgr/commands/basic_commands.h"
#include "perfmgr/commands/picture_commands.h"
#include "perfmgr/health/health_command.h"

namespace perfmgr::query {

std::span<const commands::Command> all_commands() {
  static const std::vector<commands::Command> all{
      commands::status_command(),   commands::ports_command(),      commands::history_command(),
      commands::top_command(),      commands::errors_command(),     commands::events_command(),
      health::health_command(),     analysis::congestion_command(), analysis::job_command(),
      analysis::compare_command(),  commands::watch_command(),      commands::topology_command(),
      commands::switches_command(), commands::heat_command(),       commands::search_command(),
      commands::export_command(),   commands::sql_command(),        commands::backup_command(),
  };
  return all;
}

const commands::Command* find_command(std::string_view name) {
  const auto all = all_commands();
  const auto found = std::ranges::find(
      all, name, [](const auto& command) { return std::string_view(command.spec.name); });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace perfmgr::query
