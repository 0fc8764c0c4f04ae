#pragma once

#include "fabric/ledger.h"
#include "storage/query.h"
#include "storage/tables/port_directory.h"

// How the ledger outlives the daemon. A block's checkpoint has its tallies as of some frame, and is
// renewed before the sheets after that frame can be deleted. Checkpoints never expire.
namespace perfmgr::storage {

// The ledger must be as of the last frame.
void write_checkpoint(Database& database, const PortDirectory& directory, BlockId block,
                      const Ledger& ledger);

// In health mode most readings are not stored, so each commit keeps every port's time, by number.
void write_read_times(Database& database, std::span<const Time> times);
bool has_read_times(Database& database);
// Every checkpoint must be renewed with it.
void drop_read_times(Database& database);

struct RecoveredLedger {
  Ledger ledger;
  std::vector<BlockId> replayed;  // their checkpoints are behind
};

// The targets' cells are positions in `ports`.
RecoveredLedger recover_ledger(Database& database, const PortChoice& choice,
                               std::span<const PortKey> ports, ReadObserver& observer);
RecoveredLedger recover_ledger(Database& database, const PortDirectory& directory,
                               ReadObserver& observer);

}  // namespace perfmgr::storage
