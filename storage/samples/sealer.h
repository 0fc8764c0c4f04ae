#pragma once

#include "fabric/ledger.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Turns some blocks of the oldest closed segment into chunks, adds them to every tier of rollups
// and renews their checkpoints, all in the caller's transaction; so rollups hold exactly what is
// sealed. One call for each frame stays ahead of the sweeps. Returns whether more is waiting.
bool seal_slice(Database& database, const PortDirectory& directory, const Ledger& ledger);

}  // namespace perfmgr::storage
