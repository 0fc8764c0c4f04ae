#pragma once

#include "perfmgr/commands/command.h"

namespace perfmgr::analysis {

commands::Command congestion_command();
commands::Command job_command();
commands::Command compare_command();

}  // namespace perfmgr::analysis
