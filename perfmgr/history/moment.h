#pragma once

#include "perfmgr/history/context.h"

namespace perfmgr::history {

Option at_option();

// For a question about one moment: a period that ends just after --at, --until or now, and starts
// at --since if that is given.
Period moment_period(Context& context);

}  // namespace perfmgr::history
