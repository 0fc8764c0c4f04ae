#pragma once

#include "fabric/sweep_record.h"
#include "storage/samples/sweep_adder.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Writes what one sweep counted, in the caller's transaction: its frame, its sums, its details and
// whatever it takes to recover the ledger. `ledger` is as it was before the sweep. Returns the
// blocks that have a sheet in the frame.
std::vector<BlockId> write_counts(Database& database, const SweepRecord& record, const RunInfo& run,
                                  const Ledger& ledger, PortDirectory& directory,
                                  SweepAdder& adder);

}  // namespace perfmgr::storage
