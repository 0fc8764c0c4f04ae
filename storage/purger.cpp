#include "storage/purger.h"

#include <algorithm>

#include "base/log.h"
#include "base/units.h"
#include "storage/event_table.h"
#include "storage/health_incidents.h"
#include "storage/segments.h"
#include "storage/sweep_table.h"
#include "storage/tiers.h"
#include "storage/topology_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

// A slice ends with the segment or bucket that takes it past this.
constexpr int64_t kBlobsPerSlice = 400;
constexpr int64_t kRowsPerSlice = 50'000;
constexpr uint64_t kBytesReleasedPerSlice = 16 << 20;
constexpr Milliseconds kTimeBetweenTrimEvents = 24h;

struct Pages {
  explicit Pages(Database& database)
      : size(*database.integer("PRAGMA page_size")),
        all_bytes(size * *database.integer("PRAGMA page_count")),
        unused_bytes(size * *database.integer("PRAGMA freelist_count")) {}

  uint64_t size;
  uint64_t all_bytes;
  uint64_t unused_bytes;
};

class Purger {
 public:
  Purger(Database& database, const Retention& retention, Time now)
      : database_(database), retention_(retention), now_(now) {}

  bool run() {
    for (const Level level : kLevels) {
      const Time cutoff = recorded_time_ago(database_, age_limit(retention_, level));
      while (budget_ > 0 && drop_oldest(level, cutoff)) {
      }
      if (level == Level::Samples) samples_cutoff_ = cutoff;
    }
    make_room();
    drop_what_follows();
    drop_events();
    return budget_ <= 0 || shrink();
  }

 private:
  // Drops the level's oldest segment or bucket, if it ends by `cutoff`.
  bool drop_oldest(Level level, Time cutoff) {
    if (level != Level::Samples) {
      const Tier& tier = level == Level::Minutes ? kMinutesTier : kHoursTier;
      const auto start = next_bucket(database_, tier, Time());
      if (!start || *start + tier.width > cutoff) return false;
      drop_buckets(tier, *start + tier.width);
      advance_horizon(database_, level, *start + tier.width);
      return true;
    }
    const auto segment = oldest_segment(database_);
    if (!segment || !segment->sealed() || segment->times.until > cutoff) return false;
    budget_ -= 1 + database_.run("DELETE FROM chunks WHERE id BETWEEN ? AND ?",
                                 row_id(segment->first_frame, 0),
                                 row_id(segment->first_frame, kFabricBlock));
    database_.run("DELETE FROM segments WHERE first_frame = ?", segment->first_frame);
    advance_horizon(database_, level, segment->times.until);
    drop_what_follows();
    return true;
  }

  // Those that start before `time`.
  void drop_buckets(const Tier& tier, Time time) {
    budget_ -= database_.run("DELETE FROM rollups WHERE id >= ? AND id < ?", tier.row_id(Time(), 0),
                             tier.row_id(round_up(time, tier.width), 0));
  }

  // A statement that deletes up to ?2 rows older than ?1.
  void drop_rows(std::string_view sql, Time before) {
    if (database_.run(sql, before, kRowsPerSlice) >= kRowsPerSlice) budget_ = 0;
  }

  // What has no age limit of its own.
  void drop_what_follows() {
    for (const Tier& tier : kTiers) {
      if (&tier != &kMinutesTier && &tier != &kHoursTier) {
        drop_buckets(tier, read_horizon(database_, tier.level));
      }
    }
    const Time before = std::max(samples_cutoff_, read_horizon(database_, Level::Samples));
    drop_rows(
        "DELETE FROM sweeps WHERE id IN (SELECT id FROM sweeps WHERE started < ?1 LIMIT ?2) "
        "AND id < (SELECT max(id) FROM sweeps)",
        before);
    drop_rows(
        "DELETE FROM details WHERE time < min(?1, coalesce("
        "(SELECT time + 1 FROM details ORDER BY time LIMIT 1 OFFSET ?2), ?1))",
        before);
  }

  void drop_events() {
    const Time cutoff = recorded_time_ago(database_, retention_.events);
    if (cutoff == Time()) return;
    drop_rows("DELETE FROM events WHERE id IN (SELECT id FROM events WHERE time < ?1 LIMIT ?2)",
              cutoff);
    purge_incidents(database_, cutoff);
    // Counts mean little without the ports and rates that went with them.
    const Time oldest =
        std::min(cutoff, recorded_time_ago(database_, age_limit(retention_, Level::Hours)));
    purge_topologies(database_, oldest);
    database_.run("DELETE FROM recordings WHERE until < ?", oldest);
  }

  // What the next sweep and slice of sealing may need.
  uint64_t headroom() { return (128 << 10) + 64 * read_state(database_, state::kPortCount); }

  // The rest of the cap is for the write-ahead log.
  uint64_t cap() const { return retention_.max_bytes ? retention_.max_bytes / 8 * 7 : UINT64_MAX; }

  // At the floor the file only stops growing, and never gives space back: otherwise whatever else
  // is filling the disk would take the whole history, a little at a time.
  void make_room() {
    const bool at_floor = disk_use(database_.path()).free_bytes < retention_.min_free_bytes;
    while (budget_ > 0) {
      const Pages pages(database_);
      const uint64_t used = pages.all_bytes - pages.unused_bytes;
      const bool at_cap = used + headroom() > cap();
      // A file hardly larger than the headroom would have to give up everything for it.
      const bool must_reuse = at_floor && pages.unused_bytes < headroom() && used > 4 * headroom();
      if (!at_cap && !must_reuse) return;
      const auto level = trim(at_cap ? Level::Hours : Level::Minutes);
      if (!level) return;
      announce_trim(*level, at_cap);
    }
  }

  // The newest of each level stays: a segment, an hour and a day.
  std::optional<Level> trim(Level coarsest) {
    const auto sealed = database_.integer(
        "SELECT first_time FROM segments WHERE first_frame <= ? ORDER BY first_frame DESC LIMIT 1",
        read_state(database_, state::kSealedFrame));
    const std::array cutoffs{Time(Milliseconds(sealed.value_or(0))), now_ - 1h, now_ - 24h};
    for (const Level level : kLevels) {
      if (level <= coarsest && drop_oldest(level, cutoffs[size_t(level)])) return level;
    }
    return {};
  }

  void announce_trim(Level level, bool at_cap) {
    const std::string key = fmt::format("{}_{}", state::kLastTrimEvent, int(level));
    const Time last{Milliseconds(read_state(database_, key))};
    if (std::chrono::abs(now_ - last) < kTimeBetweenTrimEvents) return;
    write_state(database_, key, now_.time_since_epoch().count());
    const uint64_t limit = at_cap ? retention_.max_bytes : retention_.min_free_bytes;
    const std::string detail = fmt::format(
        "{} {}, so the oldest {} are being dropped early, starting with those before {}",
        at_cap ? "The file has reached its cap of" : "Free disk space is below the floor of",
        format_quantity(double(limit), "B"),
        std::array{"samples", "five-minute rollups", "hourly rollups"}[size_t(level)],
        format_utc(read_horizon(database_, level)));
    log::warning("{}.", detail);
    write_event(database_, {now_, EventKind::HistoryTrimmed, {}, {}, detail});
  }

  // After a cap or an age has been lowered. Otherwise unused pages are soon filled again.
  bool shrink() {
    const Pages pages(database_);
    const uint64_t used = pages.all_bytes - pages.unused_bytes;
    const uint64_t ebb_and_flow = 100 * headroom() + used;
    return release_pages(database_, std::min(ebb_and_flow, cap() - std::min(used, cap())));
  }

  Database& database_;
  const Retention& retention_;
  Time now_;
  Time samples_cutoff_;
  int64_t budget_ = kBlobsPerSlice;
};

}  // namespace

bool purge_slice(Database& database, const Retention& retention) {
  const auto last = read_last_sweep(database);
  return last && Purger(database, retention, last->started).run();
}

bool release_pages(Database& database, uint64_t keep_bytes) {
  const Pages pages(database);
  if (pages.unused_bytes < keep_bytes + pages.size) return false;
  const uint64_t excess = pages.unused_bytes - keep_bytes;
  database.execute(fmt::format("PRAGMA incremental_vacuum({})",
                               std::min(excess, kBytesReleasedPerSlice) / pages.size));
  return excess > kBytesReleasedPerSlice;
}

}  // namespace perfmgr::storage
