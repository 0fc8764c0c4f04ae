#pragma once

#include "storage/granularity.h"

// A horizon is the time before which something has been purged. Once the clock has gone back, there
// are sweeps before it that have not been.
namespace perfmgr::storage {

// As it was last set, whatever the clock has done since.
Time stored_horizon(Database& database, Level level);
void write_horizon(Database& database, Level level, Time time);

// `stored`, or no horizon if all that was recorded in the period came after the clock went back.
Time horizon_for(Database& database, Time stored, Period period);

}  // namespace perfmgr::storage
