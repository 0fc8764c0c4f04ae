#pragma once

#include "perfmgr/cli/command_line.h"

namespace perfmgr::daemon {

// What --check-config prints: the keys that are set, without their secrets. Throws Error for any
// mistake.
std::string check_config(const Arguments& arguments);

}  // namespace perfmgr::daemon
