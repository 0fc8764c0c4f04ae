#include "perfmgr/commands/catalogue.h"

#include <algorithm>

namespace perfmgr::commands {

std::span<const Command> all_commands() {
#define PERFMGR_MAKE(name) name##_command(),
  static const std::vector<Command> all{PERFMGR_COMMANDS(PERFMGR_MAKE)};
#undef PERFMGR_MAKE
  return all;
}

const Command* find_command(std::string_view name) {
  const auto all = all_commands();
  const auto found = std::ranges::find(
      all, name, [](const auto& command) { return std::string_view(command.spec.name); });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace perfmgr::commands
