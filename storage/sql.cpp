#include "storage/sql.h"

#include <memory>

#include "storage/sql/sql_tables.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

// Refuses what Statement would take without a word: no statement, several, or one that writes.
void require_one_query(Database& database, const std::string& sql) {
  const char* rest = sql.c_str();
  const auto prepare = [&] {
    sqlite3_stmt* handle = nullptr;
    if (sqlite3_prepare_v2(database.handle(), rest, -1, &handle, &rest) != SQLITE_OK) {
      throw UsageError(
          "SQL: {}. Counts are in the tables samples, sums_5m and sums_1h. \"SELECT name FROM "
          "pragma_table_info('samples')\" lists the columns, and \"SELECT sql FROM sqlite_master\" "
          "the other tables.",
          sqlite3_errmsg(database.handle()));
    }
    return std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>(handle, sqlite3_finalize);
  };
  const auto first = prepare();
  if (!first || !sqlite3_stmt_readonly(first.get()) || sqlite3_column_count(first.get()) == 0) {
    throw UsageError("SQL: only a query can be run here, such as: SELECT * FROM samples LIMIT 10");
  }
  if (prepare()) throw UsageError("SQL: give one statement at a time.");
}

// It is the statement's fault, not the file's.
std::string explain(const DatabaseError& error, Database& database) {
  std::string cause = std::string(error.what()).substr(database.path().size() + 2);
  if (cause.ends_with("..")) cause.pop_back();
  if (cause.starts_with("integer overflow")) cause += " Use total() in place of sum().";
  return cause;
}

SqlValue value_in(const Statement& row, int column) {
  switch (sqlite3_column_type(row.handle(), column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return row.integer(column);
    case SQLITE_FLOAT:
      return row.real(column);
    case SQLITE_TEXT:
      return row.text(column);
    default:
      std::string digits;
      for (const uint8_t byte : row.blob(column)) digits += fmt::format("{:02x}", byte);
      return digits;
  }
}

}  // namespace

SqlResult::SqlResult(Database& database, const std::string& sql) {
  register_sql_tables(database);
  database.execute("DROP TABLE IF EXISTS temp.spooled_result");
  require_one_query(database, sql);
  Statement query(database, sql);
  std::string definition;
  for (int i = 0; i < sqlite3_column_count(query.handle()); ++i) {
    columns_.emplace_back(sqlite3_column_name(query.handle(), i));
    definition += fmt::format("{}c{}", i ? ", " : "", i);
  }
  database.execute(fmt::format("CREATE TEMP TABLE spooled_result ({})", definition));
  Transaction transaction(database, Access::Read);
  try {
    database.insert_rows("temp.spooled_result", query);
  } catch (const DatabaseError& error) {
    if (error.code == SQLITE_ERROR) throw UsageError("SQL: {}", explain(error, database));
    if (error.code != SQLITE_FULL) throw;
    throw Error("The result does not fit in the temporary folder. Ask for less, or set TMPDIR.");
  }
  transaction.commit();
  rows_.emplace(database, "SELECT * FROM temp.spooled_result");
}

bool SqlResult::next(std::vector<SqlValue>& row) {
  if (rows_ && !rows_->step()) rows_.reset();
  if (!rows_) return false;
  row.resize(columns_.size());
  for (size_t i = 0; i < row.size(); ++i) row[i] = value_in(*rows_, int(i));
  return true;
}

}  // namespace perfmgr::storage
