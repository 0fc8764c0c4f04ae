#pragma once

#include "perfmgr/cli/command_line.h"

namespace perfmgr::daemon {

// Records the fabric until a signal or the last sweep. Returns the exit code, or throws Error if
// it cannot start.
int run(const Arguments& arguments);

}  // namespace perfmgr::daemon
