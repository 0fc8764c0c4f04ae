#pragma once

#include <span>

#include "fabric/names.h"
#include "storage/database.h"

namespace perfmgr::storage {

Names read_names(Database& database);
Names read_names(Database& database, std::span<const Guid> nodes);

// Writes what differs. Only the latest names are kept, since a rename applies to all of history.
void write_names(Database& database, const Names& before, const Names& after);

}  // namespace perfmgr::storage
