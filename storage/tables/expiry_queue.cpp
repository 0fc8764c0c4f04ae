#include "storage/tables/expiry_queue.h"

#include <algorithm>

#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

constexpr int64_t kHighestKey = int64_t{1} << 61;

bool can_seek(Database& database, Key key, int64_t from) {
  try {
    next_key(database, key, from);
    return true;
  } catch (const DatabaseError& error) {
    if (!error.corrupt() || from > kHighestKey) throw;
    return false;
  }
}

}  // namespace

std::optional<int64_t> next_key(Database& database, Key key, int64_t from) {
  return database.integer(
      fmt::format("SELECT min({1}) FROM {0} WHERE {1} >= ?", key.table, key.column), from);
}

int64_t skip_damage(Database& database, Key key, int64_t from) {
  int64_t bad = from - 1;
  int64_t good = from;
  for (int64_t stride = 1; !can_seek(database, key, good); stride *= 2) {
    bad = good;
    good += stride;
  }
  while (good - bad > 1) {
    const int64_t middle = bad + (good - bad) / 2;
    (can_seek(database, key, middle) ? good : bad) = middle;
  }
  return good;
}

void ExpiryQueue::Stuck::leave_behind(Database& database) const {
  write_state(database, mark, skip_damage(database, key, end));
}

ExpiryQueue::ExpiryQueue(Database& database, Key key, int64_t start)
    : database_(database),
      key_(key),
      mark_(fmt::format("stuck_{}_{}", key.table, start)),
      start_(std::max(start, read_state(database, mark_))) {}

std::optional<int64_t> ExpiryQueue::oldest() {
  try {
    return next_key(database_, key_, start_);
  } catch (const DatabaseError& error) {
    if (!error.corrupt()) throw;
    throw Stuck{key_, mark_, start_};
  }
}

int64_t ExpiryQueue::erase(int64_t first, int64_t end) {
  first = std::max(first, start_);
  if (first >= end) return 0;
  try {
    return database_.run(
        fmt::format("DELETE FROM {0} WHERE {1} >= ?1 AND {1} < coalesce((SELECT {1} + 1 FROM {0} "
                    "WHERE {1} >= ?1 AND {1} < ?2 ORDER BY {1} LIMIT 1 OFFSET ?3), ?2)",
                    key_.table, key_.column),
        first, end, kRowsAtOnce);
  } catch (const DatabaseError& error) {
    if (!error.corrupt()) throw;
    throw Stuck{key_, mark_, end};
  }
}

void ExpiryQueue::forget_damage(Database& database) {
  database.run("DELETE FROM state WHERE name GLOB 'stuck_*'");
}

}  // namespace perfmgr::storage
