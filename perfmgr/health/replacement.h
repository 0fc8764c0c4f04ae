#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// Closes the incidents on what is no longer there: a switch that another has taken the place of,
// and a link of which one end now leads elsewhere. The new parts are judged on their own errors.
void close_replaced(Hearing& hearing, std::span<const Guid> gone_switches);

}  // namespace perfmgr::health
