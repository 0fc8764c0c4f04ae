#include "storage/backup.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "storage/samples/segments.h"
#include "storage/samples/tiers.h"
#include "storage/schema.h"
#include "storage/sqlite.h"
#include "storage/tables/blob_table.h"
#include "storage/tables/detail_table.h"
#include "storage/tables/event_table.h"
#include "storage/tables/expiry_queue.h"

namespace perfmgr::storage {
namespace {

// Where a table is limited to the period from ?1 up to ?2. The others are copied whole.
std::string condition_for(std::string_view table) {
  if (table == "segments" || table == "frames") return "WHERE last_time >= ?1 AND first_time < ?2";
  if (table == "events") return "WHERE time >= ?1 AND time < ?2";
  if (table == "details") {
    return fmt::format("WHERE bucket BETWEEN ?1 / {0} AND ?2 / {0} AND time >= ?1 AND time < ?2",
                       kDetailBucket.count());
  }
  if (table == "topologies") return "WHERE time < ?2";
  if (table == "sweeps") return "WHERE started >= ?1 AND started < ?2";
  if (table == "recordings") return "WHERE until >= ?1 AND since < ?2";
  const std::string incidents = "WHERE since < ?2 AND (closed IS NULL OR closed >= ?1)";
  if (table == "incidents") return incidents;
  if (table == "findings") return "WHERE incident IN (SELECT id FROM incidents " + incidents + ")";
  return "";
}

// A backup of one period is for outsiders, and is never recorded into.
constexpr std::array<std::string_view, 6> kSiteTables{
    "alert_routes", "notifications", "silences", "health_memory", "switch_map", "detail_readings"};

class Copier {
 public:
  Copier(Database& source, Database& copy, std::optional<Period> period)
      : source_(source), copy_(copy), asked_(period) {}

  void run() {
    // Chunks are most of a file and never change, so they need no transaction, which would make
    // the daemon's log grow for as long as it lasted.
    for (const Segment& segment : segments_in(source_, period())) {
      if (!segment.sealed()) continue;
      copy_blobs("chunks", segment.first_frame);
      copied_.insert(segment.first_frame);
    }
    const Transaction reading(source_, Access::Read);
    const Period period = this->period();
    copy_plain_tables(period);
    finish_samples();
    copy_rollups(period);
    ExpiryQueue::forget_damage(copy_);
    report_damage(copy_, watch_);
    if (asked_) mark_as_excerpt(period);
  }

 private:
  Period period() { return asked_ ? TierPlan(source_, *asked_).period() : Period::everything(); }

  void copy_plain_tables(Period period) {
    std::vector<std::string> tables;
    for (Statement rows =
             copy_.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN "
                         "('sheets', 'chunks', 'rollups') ORDER BY name LIKE 'sqlite%'");
         rows.step();) {
      tables.push_back(rows.text(0));
    }
    for (const std::string& table : tables) {
      if (asked_ && std::ranges::count(kSiteTables, table)) continue;
      const std::string condition = asked_ ? condition_for(table) : "";
      Statement rows(source_, fmt::format("SELECT * FROM {} {}", table, condition));
      if (!condition.empty()) rows.bind(period.since, period.until);
      copy_.execute("DELETE FROM " + table);
      copy_.insert_rows(table, rows);
    }
  }

  // Meanwhile the daemon may have sealed some segments, and purged others.
  void finish_samples() {
    for (const Segment& segment : segments_in(copy_, Period::everything())) {
      if (copied_.erase(segment.first_frame) == 0) copy_blobs("chunks", segment.first_frame);
    }
    for (const int64_t frame : copied_) {
      ExpiryQueue(copy_, {"chunks", "id"}).erase(row_id(frame, 0), row_id(frame + 1, 0));
    }
    for (Statement frames = copy_.query("SELECT id FROM frames"); frames.step();) {
      copy_blobs("sheets", frames.integer(0));
    }
  }

  void copy_rollups(Period period) {
    for (const Tier& tier : kTiers) {
      copy_blobs("rollups", tier.row_id(round_up(period.since, tier.width), 0),
                 tier.row_id(period.until, 0));
    }
  }

  void copy_blobs(std::string_view table, int64_t group) {
    copy_blobs(table, row_id(group, 0), row_id(group + 1, 0));
  }

  // One whose pages SQLite cannot follow is copied as empty, and so stays known as damaged.
  void copy_blobs(std::string_view table, int64_t first, int64_t end) {
    BlobTable from(source_, table, watch_);
    BlobTable to(copy_, table, watch_);
    from.for_each_id(first, end, [&](int64_t id) {
      const auto outcome = from.read(id, [&](ByteView blob) { to.write(id, blob); });
      if (outcome == BlobTable::Outcome::Damaged) to.write(id, {});
    });
  }

  void mark_as_excerpt(Period period) {
    if (!extent_of_samples(copy_) &&
        !copy_.integer("SELECT 1 FROM rollups UNION ALL SELECT 1 FROM recordings")) {
      throw Error("{} has nothing from that period. See what it holds with `status`.",
                  source_.path());
    }
    write_excerpt(copy_, period);
  }

  Database& source_;
  Database& copy_;
  std::optional<Period> asked_;
  Watch watch_;
  std::set<int64_t> copied_;  // segments, by their first frame
};

void fill(Database& source, const std::string& path, std::optional<Period> period) {
  Database copy(path, Access::Write);
  migrate(copy);
  // Without a log the copy is one file, which can be read from anywhere.
  int keep_log = 0;
  sqlite3_file_control(copy.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log);
  copy.execute("PRAGMA journal_mode = MEMORY");
  Transaction writing(copy, Access::Write);
  Copier(source, copy, period).run();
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
