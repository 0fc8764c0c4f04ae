#pragma once

#include "fabric/sweep_record.h"
#include "storage/series/last_readings.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Writes a record's details, gauges, properties and last readings, in the caller's transaction.
// Their subjects must have numbers. Apply the result to `last` once that is committed.
LastReadings::Changes write_slow_readings(Database& database, const SweepRecord& record,
                                          const PortDirectory& directory, const LastReadings& last);

// Does a bounded slice of moving samples towards chunks and rollups, in the caller's transaction.
// Returns whether more is waiting. The hour that holds `now` is left open.
bool pack_slow_slice(Database& database, Time now, Mode mode);

}  // namespace perfmgr::storage
