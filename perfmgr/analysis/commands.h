#pragma once

#include "perfmgr/history/command.h"

namespace perfmgr::analysis {

history::Command congestion_command();
history::Command job_command();
history::Command compare_command();

}  // namespace perfmgr::analysis
