#pragma once

#include "perfmgr/history/command.h"

namespace perfmgr::health {

// Open incidents, as a monitoring plugin reports them.
history::Command health_command();

}  // namespace perfmgr::health
