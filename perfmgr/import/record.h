#pragma once

#include "perfmgr/import/snapshot.h"
#include "perfmgr/recorder/settings.h"

namespace perfmgr::imports {

// Commits the snapshot as one sweep of a run of its own, as a sweep from cron is. It does nothing
// if the history has reached that time. Throws Error.
void record(recorder::Settings settings, Time time, Snapshot snapshot);

}  // namespace perfmgr::imports
