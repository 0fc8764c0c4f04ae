#pragma once

#include "storage/database.h"

// What people do to the files behind SQLite's back, and it would not notice. Both throw Error.
namespace perfmgr::storage {

// Before the first read. A backup that is put in a history's place must not meet the old one's log,
// which SQLite would write into it.
void require_own_log(Database& database);

// Commits to a file that has been deleted or replaced would succeed, and be lost.
void require_in_place(Database& database);

}  // namespace perfmgr::storage
