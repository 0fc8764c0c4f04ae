#pragma once

#include "storage/database.h"
#include "storage/retention.h"

namespace perfmgr::storage {

// The part of `max_bytes` that the file may use; the rest is for the write-ahead log.
constexpr uint64_t cap_without_log(uint64_t max_bytes) {
  return max_bytes ? max_bytes / 8 * 7 : UINT64_MAX;
}

// Deletes some of what has expired or does not fit, in transactions of its own. Returns whether
// more is waiting.
bool purge_slice(Database& database, const Retention& retention);

// Gives some unused pages back to the file system, if there are more than `keep_bytes` of them.
// Returns whether there still are.
bool release_pages(Database& database, uint64_t keep_bytes);

}  // namespace perfmgr::storage
