#pragma once

#include "storage/database.h"
#include "storage/query.h"

// The table `checksums`. For each other table it has the sum of a hash of every row, which triggers
// keep up as rows come and go. A blob with a checksum of its own is left out of its row's hash.
namespace perfmgr::storage {

// Takes the tables as they are to be sound.
void write_checksums(Database& database);

// For every connection that writes, or its changes will look like damage. A file of format 1 has no
// checksums, and must not be given to any of these.
void keep_checksums(Database& database);

// Adds the tables that fail to the observer's damage. Tables of blobs can be very large.
enum class Checked { PlainTables, AllTables };
void check_checksums(Database& database, Checked checked, ReadObserver& observer);

}  // namespace perfmgr::storage
