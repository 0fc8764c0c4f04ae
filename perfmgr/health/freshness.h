#pragma once

#include "storage/status.h"

namespace perfmgr::health {

// The cadence to remember once two runs from cron have come `gap` apart.
Milliseconds next_cadence(Milliseconds cadence, Milliseconds gap);

// How long a run from cron speaks for the fabric.
Milliseconds cron_lifetime(Milliseconds cadence);

// How old the last sweep may be before it says nothing about the present.
Milliseconds allowed_age(const storage::Status& status, Milliseconds cadence);

}  // namespace perfmgr::health
