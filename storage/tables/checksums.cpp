#include "storage/tables/checksums.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <bit>

#include "storage/sqlite.h"
#include "storage/tables/registry.h"

namespace perfmgr::storage {
namespace {

// A whole real number counts as an integer, since SQLite may store it as either.
uint64_t bits_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return 0x9e3779b97f4a7c15;
  if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
    const auto* bytes = static_cast<const Bytef*>(sqlite3_value_blob(value));
    const auto size = uInt(sqlite3_value_bytes(value));
    return uint64_t{size + 1} << 32 | crc32(uLong(type), bytes, size);
  }
  const int64_t whole = sqlite3_value_int64(value);
  const double real = sqlite3_value_double(value);
  return double(whole) == real ? uint64_t(whole) : std::bit_cast<uint64_t>(real);
}

// Of 60 bits, so that SQL can add and subtract it without overflow.
constexpr int64_t kMask = (int64_t{1} << 60) - 1;

void row_hash(sqlite3_context* context, int count, sqlite3_value** values) {
  uint64_t hash = 1;
  for (sqlite3_value* value : std::span(values, size_t(count))) {
    hash = (hash ^ bits_of(value)) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 31) * 0x94d049bb133111eb + 1;
  }
  sqlite3_result_int64(context, int64_t(hash >> 4));
}

void add_function(Database& database) {
  // It fails only if the function is there already, and in use.
  sqlite3_create_function(database.handle(), "row_hash", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                          nullptr, row_hash, nullptr, nullptr);
}

// The SQL for the hash of a row that goes by that name.
std::string hash_of(Database& database, const TableInfo& table, std::string_view row) {
  const Statement all(database, fmt::format("SELECT * FROM {}", table.name));
  std::vector<std::string> columns;
  for (int i = 0; i < sqlite3_column_count(all.handle()); ++i) {
    const std::string_view column = sqlite3_column_name(all.handle(), i);
    if (!table.blobs || column != "data") columns.push_back(fmt::format("{}.\"{}\"", row, column));
  }
  return fmt::format("row_hash({})", fmt::join(columns, ", "));
}

int64_t sum_of(Database& database, const TableInfo& table) {
  Statement rows(database,
                 fmt::format("SELECT {} FROM {} AS t", hash_of(database, table, "t"), table.name));
  int64_t sum = 0;
  while (rows.step()) sum = (sum + rows.integer(0)) & kMask;
  return sum;
}

}  // namespace

void write_checksums(Database& database) {
  add_function(database);
  database.execute(
      "CREATE TABLE IF NOT EXISTS checksums (name TEXT PRIMARY KEY, value INTEGER NOT NULL) "
      "WITHOUT ROWID");
  for (const TableInfo& table : all_tables()) {
    database.run("REPLACE INTO checksums VALUES (?, ?)", table.name, sum_of(database, table));
  }
}

void keep_checksums(Database& database) {
  add_function(database);
  // Without the pragma, the rows that REPLACE deletes would fire no trigger.
  std::string script = "PRAGMA recursive_triggers = ON;";
  for (const TableInfo& table : all_tables()) {
    const std::string added = " + " + hash_of(database, table, "new");
    const std::string removed = " - " + hash_of(database, table, "old");
    const auto add_trigger = [&](std::string_view event, const std::string& change) {
      script += fmt::format(
          "CREATE TEMP TRIGGER IF NOT EXISTS checksum_{0}_{1} AFTER {1} ON main.{0} BEGIN "
          "UPDATE checksums SET value = (value{2}) & {3} WHERE name = '{0}'; END;",
          table.name, event, change, kMask);
    };
    add_trigger("INSERT", added);
    add_trigger("DELETE", removed);
    add_trigger("UPDATE", added + removed);
  }
  Transaction transaction(database, Access::Read);
  database.execute(script);
  transaction.commit();
}

void check_checksums(Database& database, Checked checked, ReadObserver& observer) {
  add_function(database);
  for (const TableInfo& table : all_tables()) {
    if (table.blobs && checked == Checked::PlainTables) continue;
    observer.interrupt();
    try {
      const Transaction reading(database, Access::Read);
      if (database.integer("SELECT value FROM checksums WHERE name = ?", table.name) ==
          sum_of(database, table)) {
        continue;
      }
      observer.damage.insert(fmt::format(
          "Table {} does not match its checksum: it is damaged, or another program changed it.",
          table.name));
    } catch (const DatabaseError& error) {
      if (!error.corrupt()) throw;
      observer.damage.insert(fmt::format("Table {} has a damaged page.", table.name));
    }
  }
}

}  // namespace perfmgr::storage
