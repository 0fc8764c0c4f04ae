#pragma once

#include "storage/database.h"

namespace perfmgr::storage {

// Adds the `samples` table of docs/sql.md to a connection, as the loadable extension does.
void register_samples_table(Database& database);

}  // namespace perfmgr::storage
