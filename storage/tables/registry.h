#pragma once

#include <functional>
#include <vector>

#include "storage/database.h"

// The list of a history's tables. A row in registry.cpp is all that it takes for a table to be
// created, added to older files, purged, backed up and verified.
namespace perfmgr::storage {

// Which setting of Retention limits the age of rows. Topologies last as long as both hourly rollups
// and events do. The first three also go early when the file has to make room.
enum class Keep : uint8_t { Samples, Minutes, Hours, Events, Topologies };

// An indexed column by which rows lie in the order of time.
struct TimeKey {
  Keep keep;
  std::string_view column;
  // For rows that each hold a multiple of this much time since the epoch.
  Milliseconds width{1};
  // The lowest value of the column among the rows that hold a time.
  std::function<int64_t(Time)> value = [](Time time) { return time.time_since_epoch().count(); };
};

// For expiry that is more than a range of one column. It runs within a transaction.
struct Purge {
  Keep keep = Keep::Events;
  void (*before)(Database&, Time) = nullptr;
};

// The excerpt of a table that is the site's own business: a backup of a period is for outsiders.
inline constexpr std::string_view kNoRows = "0";

struct TableInfo {
  std::string_view name;
  // What follows "CREATE TABLE name". Empty for those in format_1.h. They must keep their columns,
  // because a file of format 1 is read as it is; put new columns in a new table.
  std::string_view definition = {};
  // The columns of each index, such as "time".
  std::vector<std::string_view> indexes = {};
  // For a table of format 1, the indexes that it has gained since: what follows "CREATE INDEX". A
  // file of that format is read without them, so no query may depend on one.
  std::vector<std::string_view> added_indexes = {};
  // Fills the new table from those of format 1, and may write no other. It also runs each time that
  // a file of format 1 is opened for reading, on a temporary table, so it should be quick.
  void (*fill)(Database&) = nullptr;

  // It has the columns `id` and `data`, a blob with a checksum. See BlobTable.
  bool blobs = false;

  // Rows expire by these, and a backup of a period has those that hold part of it. A table has
  // several if it has several ranges of keys. With neither these nor `purge`, rows stay for good.
  std::vector<TimeKey> times = {};
  Purge purge = {};
  // In place of `times`, the SQL condition for the rows in a backup of the period from ?1 up to ?2.
  // With neither, it has all of them.
  std::string_view excerpt = {};
};

const std::vector<TableInfo>& all_tables();

// Those of format 1 that a migration drops, once it has filled the new ones.
const std::vector<std::string_view>& retired_tables();

}  // namespace perfmgr::storage
