#pragma once

#include "perfmgr/commands/command.h"

namespace perfmgr::health {

// Open incidents, as a monitoring plugin reports them.
commands::Command health_command();

}  // namespace perfmgr::health
