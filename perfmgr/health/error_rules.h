#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// Judges the growth of error counters, and traces echoes to the cable that they come from.
void judge_errors(Hearing& hearing, std::span<const Sample* const> eventful);

}  // namespace perfmgr::health
