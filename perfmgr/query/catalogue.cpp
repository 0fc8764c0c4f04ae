#include "perfmgr/query/catalogue.h"

#include <algorithm>

#include "perfmgr/analysis/commands.h"
#include "perfmgr/health/health_command.h"
#include "perfmgr/query/basic_commands.h"
#include "perfmgr/query/picture_commands.h"

namespace perfmgr::query {

std::span<const commands::Command> all_commands() {
  static const std::vector<commands::Command> all{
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

const commands::Command* find_command(std::string_view name) {
  const auto all = all_commands();
  const auto found = std::ranges::find(
      all, name, [](const auto& command) { return std::string_view(command.spec.name); });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace perfmgr::query
