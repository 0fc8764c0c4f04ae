#include "storage/tables/import_table.h"

#include <algorithm>

#include "storage/sqlite.h"
#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

constexpr std::string_view kOutdated = "imports_outdated";

}  // namespace

std::vector<Time> read_import_times(Database& database) {
  std::vector<Time> times;
  for (Statement rows = database.query("SELECT time FROM imports ORDER BY time"); rows.step();) {
    times.push_back(rows.time(0));
  }
  return times;
}

ImportedSnapshot read_import(Database& database, Time time) {
  Statement row = database.query("SELECT source, data FROM imports WHERE time = ?", time);
  row.step();
  const std::span<const uint8_t> data = row.blob(1);
  return {time, row.text(0), {data.begin(), data.end()}};
}

std::optional<Time> find_import(Database& database, std::span<const uint8_t> data) {
  Statement row = database.query(
      "SELECT time FROM imports WHERE length(data) = length(?1) AND data = ?1", data);
  return row.step() ? std::optional(row.time(0)) : std::nullopt;
}

void write_import(Database& database, const ImportedSnapshot& snapshot) {
  database.run("REPLACE INTO imports VALUES (?, ?, ?)", snapshot.time, snapshot.source,
               std::span<const uint8_t>(snapshot.data));
  const auto last = read_last_sweep(database);
  if (last && snapshot.time <= last->started) write_state(database, kOutdated, 1);
}

std::optional<size_t> count_recorded_imports(Database& database) {
  if (read_state(database, kOutdated)) return {};
  const auto last = read_last_sweep(database);
  return last ? *database.integer("SELECT count(*) FROM imports WHERE time <= ?", last->started)
              : 0;
}

void replace_history(Database& history, Database& rebuilt) {
  Transaction keeping(rebuilt, Access::Write);
  Statement snapshots = history.query("SELECT * FROM imports");
  rebuilt.insert_rows("imports", snapshots);
  Statement silences = history.query("SELECT * FROM silences WHERE incident IS NULL");
  rebuilt.insert_rows("silences", silences);
  keeping.commit();

  sqlite3_backup* copy = sqlite3_backup_init(history.handle(), "main", rebuilt.handle(), "main");
  const int result = copy ? sqlite3_backup_step(copy, -1) : sqlite3_errcode(history.handle());
  sqlite3_backup_finish(copy);
  if (result != SQLITE_DONE) {
    throw Error("Cannot write {}: {}.", history.path(), sqlite3_errstr(result));
  }
  history.run("PRAGMA wal_checkpoint(TRUNCATE)");  // the log now holds the whole file
}

}  // namespace perfmgr::storage
