#include "storage/backup.h"

#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "storage/blob_table.h"
#include "storage/schema.h"
#include "storage/segments.h"
#include "storage/sqlite.h"
#include "storage/tiers.h"

namespace perfmgr::storage {
namespace {

// Where a table is limited to the period from ?1 up to ?2. The others are copied whole.
std::string condition_for(const std::string& table, Period period) {
  const std::string segments = "FROM segments WHERE last_time >= ?1 AND first_time < ?2";
  const std::string frames = "FROM frames WHERE last_time >= ?1 AND first_time < ?2";
  const auto blobs_of = [&](std::string_view key, const std::string& groups) {
    return fmt::format(
        "JOIN (SELECT {0} AS g {1}) ON {3}.id BETWEEN g << {2} AND (g + 1 << {2}) - 1", key, groups,
        kBlockBits, table);
  };
  if (table == "chunks") return blobs_of("first_frame", segments);
  if (table == "sheets") return blobs_of("id", frames);
  if (table == "segments" || table == "frames") return "WHERE last_time >= ?1 AND first_time < ?2";
  if (table == "events" || table == "details") return "WHERE time >= ?1 AND time < ?2";
  if (table == "topologies") return "WHERE time < ?2";
  if (table == "sweeps") return "WHERE started >= ?1 AND started < ?2";
  if (table == "recordings") return "WHERE until >= ?1 AND since < ?2";
  if (table != "rollups") return "";
  std::string buckets = "WHERE 0";
  for (const Tier& tier : kTiers) {
    buckets +=
        fmt::format(" OR id >= {} AND id < {}", tier.row_id(round_up(period.since, tier.width), 0),
                    tier.row_id(period.until, 0));
  }
  return buckets;
}

// One whose pages SQLite cannot follow is copied as empty, and so stays known as damaged.
void copy_blobs(Database& source, Database& copy, const std::string& table, Statement& ids) {
  Watch watch;
  BlobTable from(source, table, watch);
  BlobTable to(copy, table, watch);
  while (ids.step()) {
    const int64_t id = ids.integer(0);
    if (from.read(id, [&](ByteView blob) { to.write(id, blob); }) == BlobTable::Outcome::Damaged)
      to.write(id, {});
  }
}

void copy_table(Database& source, Database& copy, const std::string& table,
                const std::optional<Period>& period) {
  const bool blobs = table == "sheets" || table == "chunks" || table == "rollups";
  Statement rows(source, fmt::format("SELECT {0}.{1} FROM {0} {2}", table, blobs ? "id" : "*",
                                     period ? condition_for(table, *period) : ""));
  if (sqlite3_bind_parameter_count(rows.handle()) > 0) rows.bind(period->since, period->until);
  if (blobs) return copy_blobs(source, copy, table, rows);
  copy.execute("DELETE FROM " + table);
  copy.insert_rows(table, rows);
}

std::vector<std::string> table_names(Database& database) {
  std::vector<std::string> names;
  Statement rows = database.query(
      "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name LIKE 'sqlite%'");
  while (rows.step()) names.push_back(rows.text(0));
  return names;
}

void fill(Database& source, const std::string& path, std::optional<Period> period) {
  Database copy(path, Access::Write);
  migrate(copy);
  // Without a log the copy is one file, which can be read from anywhere.
  int keep_log = 0;
  sqlite3_file_control(copy.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log);
  copy.execute("PRAGMA journal_mode = MEMORY");
  const Transaction reading(source, Access::Read);
  if (period) period = TierPlan(source, *period).period();
  Transaction writing(copy, Access::Write);
  for (const std::string& table : table_names(copy)) copy_table(source, copy, table, period);
  if (period) {
    if (!extent_of_samples(copy) &&
        !copy.integer("SELECT 1 FROM rollups UNION ALL SELECT 1 FROM recordings")) {
      throw Error("{} has nothing from that period. See what it holds with `status`.",
                  source.path());
    }
    write_excerpt(copy, *period);
  }
  writing.commit();
}

}  // namespace

void backup(const std::string& source, const std::string& destination,
            std::optional<Period> period) {
  Database database = open_database(source, Access::Read);
  if (access(destination.c_str(), F_OK) == 0) {
    throw Error("{} exists already. Remove it, or choose another name.", destination);
  }
  // One that is interrupted must not pass for whole.
  const std::string draft = fmt::format("{}.partial-{}", destination, getpid());
  create_or_recognise(draft);
  try {
    fill(database, draft, period);
    if (std::rename(draft.c_str(), destination.c_str()) != 0) {
      throw Error("Cannot create {}: {}.", destination, std::generic_category().message(errno));
    }
  } catch (...) {
    for (const char* suffix : {"", "-wal", "-shm"}) unlink((draft + suffix).c_str());
    throw;
  }
}

}  // namespace perfmgr::storage
