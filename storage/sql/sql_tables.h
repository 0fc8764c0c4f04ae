#pragma once

#include "storage/database.h"

namespace perfmgr::storage {

// Adds the tables `samples`, `sums_5m` and `sums_1h` of docs/reference/sql.md to a connection.
void register_sql_tables(Database& database);

}  // namespace perfmgr::storage
