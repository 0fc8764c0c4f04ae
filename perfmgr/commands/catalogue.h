#pragma once

#include "perfmgr/commands/command.h"

// Every command, in the order of --help. The row `name` stands for a function name_command().
// clang-format off
#define PERFMGR_COMMANDS(ROW) \
  ROW(status) \
  ROW(ports) \
  ROW(history) \
  ROW(top) \
  ROW(errors) \
  ROW(events) \
  ROW(health) \
  ROW(check) \
  ROW(cables) \
  ROW(cable) \
  ROW(devices) \
  ROW(verify) \
  ROW(report) \
  ROW(congestion) \
  ROW(job) \
  ROW(jobs) \
  ROW(compare) \
  ROW(route) \
  ROW(routes) \
  ROW(watch) \
  ROW(topology) \
  ROW(switches) \
  ROW(heat) \
  ROW(search) \
  ROW(export) \
  ROW(sql) \
  ROW(backup)
// clang-format on

namespace perfmgr::commands {

#define PERFMGR_DECLARE(name) Command name##_command();
PERFMGR_COMMANDS(PERFMGR_DECLARE)
#undef PERFMGR_DECLARE

std::span<const Command> all_commands();

// Null if there is none of that name.
const Command* find_command(std::string_view name);

}  // namespace perfmgr::commands
