#include "storage/backup.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "storage/granularity.h"
#include "storage/samples/segments.h"
#include "storage/schema.h"
#include "storage/sqlite.h"
#include "storage/tables/blob_table.h"
#include "storage/tables/checksums.h"
#include "storage/tables/event_table.h"
#include "storage/tables/expiry_queue.h"
#include "storage/tables/registry.h"

namespace perfmgr::storage {
namespace {

// Copied by their segments and buckets, which the registry cannot say.
constexpr std::array<std::string_view, 3> kSampleTables{"sheets", "chunks", "rollups"};

// The values of a key among the rows that hold part of a period.
std::pair<int64_t, int64_t> range_of(const TimeKey& key, Period period) {
  return {key.value(period.since), key.value(round_up(period.until, key.width))};
}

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
    for (const TableInfo& table : all_tables()) {
      if (!std::ranges::count(kSampleTables, table.name)) copy_table(table, period);
    }
    copy_.execute("DELETE FROM sqlite_sequence");
    copy_rows("sqlite_sequence", "1");
    finish_samples();
    copy_rollups(period);
    ExpiryQueue::forget_damage(copy_);
    // The copy has checksums of its own, by which it would pass for sound.
    if (require_history(source_) >= kFirstFormatWithChecksums) {
      check_checksums(source_, Checked::PlainTables, observer_);
    }
    report_damage(copy_, observer_);
    if (asked_) mark_as_excerpt(period);
  }

 private:
  Period period() { return asked_ ? ReadPlan(source_, *asked_).period() : Period::everything(); }

  void copy_table(const TableInfo& table, Period period) {
    copy_.execute(fmt::format("DELETE FROM {}", table.name));
    if (asked_ && !table.excerpt.empty()) {
      // The last term lets a condition leave the parameters unused.
      copy_rows(table.name, fmt::format("({}) AND ?1 <= ?2", table.excerpt), period.since,
                period.until);
    } else if (asked_ && !table.times.empty()) {
      for (const TimeKey& key : table.times) {
        const auto [first, end] = range_of(key, period);
        if (table.blobs) {
          // The row before may hold readings that were made after its own time was over.
          const auto before = source_.integer(
              fmt::format("SELECT max(id) FROM {} WHERE id >= ? AND id < ?", table.name),
              key.value(Time()), first);
          copy_blobs(table.name, before.value_or(first), end);
        } else {
          copy_rows(table.name, fmt::format("{0} >= ? AND {0} < ?", key.column), first, end);
        }
      }
    } else if (table.blobs && table.name != "checkpoints") {  // which has a third column
      copy_blobs(table.name, 0, INT64_MAX);
    } else {
      copy_rows(table.name, "1");
    }
  }

  template <typename... Values>
  void copy_rows(std::string_view table, std::string_view condition, const Values&... values) {
    Statement rows =
        source_.query(fmt::format("SELECT * FROM {} WHERE {}", table, condition), values...);
    copy_.insert_rows(table, rows);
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
    for (const Granularity& granularity : kGranularities) {
      copy_blobs("rollups", granularity.row_id(round_up(period.since, granularity.width), 0),
                 granularity.row_id(period.until, 0));
    }
  }

  void copy_blobs(std::string_view table, int64_t group) {
    copy_blobs(table, row_id(group, 0), row_id(group + 1, 0));
  }

  // One whose pages SQLite cannot follow is copied as empty, and so stays known as damaged.
  void copy_blobs(std::string_view table, int64_t first, int64_t end) {
    BlobTable from(source_, table, observer_);
    BlobTable to(copy_, table, observer_);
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
  ReadObserver observer_;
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
  create_like(draft, source);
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
