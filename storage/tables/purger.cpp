#include "storage/tables/purger.h"

#include <algorithm>

#include "base/log.h"
#include "base/units.h"
#include "storage/granularity.h"
#include "storage/samples/segments.h"
#include "storage/tables/event_table.h"
#include "storage/tables/expiry_queue.h"
#include "storage/tables/registry.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

// A slice ends with the segment or bucket that takes it past this.
constexpr int64_t kBlobsPerSlice = 400;
constexpr uint64_t kBytesReleasedPerSlice = 16 << 20;
// With its indexes, for a usual length of text.
constexpr uint64_t kEventBytes = 200;

constexpr Key kEvents{"events", "time"};

int64_t key_of(Time time) { return time.time_since_epoch().count(); }

// What goes on happening makes an event and a line in the log once a day.
void announce(Database& database, const std::string& topic, const Event& event) {
  const std::string name = "announced_" + topic;
  if (std::chrono::abs(event.time - Time(Milliseconds(read_state(database, name)))) < 24h) return;
  write_state(database, name, key_of(event.time));
  log::warning("{}.", event.detail);
  write_event(database, event);
}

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
      : database_(database), retention_(retention), now_(now) {
    for (const Level level : kLevels) {
      cutoffs_[size_t(level)] = recorded_time_ago(database_, age_limit(retention_, level));
    }
  }

  bool run() {
    for (const Level level : kLevels) {
      while (budget_ > 0 && drop_oldest(level, cutoffs_[size_t(level)])) {
      }
    }
    make_room();
    drop_what_follows();
    // Counts mean little without the ports and rates that went with them.
    const Time events = recorded_time_ago(database_, retention_.events);
    drop_registered(Keep::Events, events);
    drop_registered(Keep::Topologies, std::min(events, cutoffs_[size_t(Level::Hours)]));
    return budget_ <= 0;
  }

  // After a cap or an age has been lowered. Otherwise unused pages are soon filled again.
  bool shrink() {
    const Pages pages(database_);
    const uint64_t used = pages.all_bytes - pages.unused_bytes;
    const uint64_t ebb_and_flow = 100 * headroom() + used;
    return release_pages(database_, std::min(ebb_and_flow, cap() - std::min(used, cap())));
  }

 private:
  // Drops the level's oldest segment or bucket, if it ends by `cutoff`.
  bool drop_oldest(Level level, Time cutoff) {
    if (level == Level::Samples) return drop_oldest_segment(cutoff);
    const Granularity& granularity = level == Level::Minutes ? kFiveMinutes : kHourly;
    const auto id = buckets_of(granularity).oldest();
    if (!id || *id >= granularity.row_id(cutoff, 0)) return false;
    const Time end = granularity.start_of_row(*id) + granularity.width;
    drop_buckets(granularity, end);
    advance_horizon(database_, level, end);
    drop_what_follows();
    return true;
  }

  bool drop_oldest_segment(Time cutoff) {
    const auto segment = oldest_segment(database_);
    if (!segment || !segment->sealed() || segment->times.until > cutoff) return false;
    const int64_t frame = segment->first_frame;
    budget_ -=
        1 + ExpiryQueue(database_, {"chunks", "id"}).erase(row_id(frame, 0), row_id(frame + 1, 0));
    database_.run("DELETE FROM segments WHERE first_frame = ?", frame);
    advance_horizon(database_, Level::Samples, segment->times.until);
    drop_what_follows();
    return true;
  }

  ExpiryQueue buckets_of(const Granularity& granularity) {
    return {database_, {"rollups", "id"}, granularity.row_id(Time(), 0)};
  }

  // Those that start before `time`.
  void drop_buckets(const Granularity& granularity, Time time) {
    budget_ -=
        buckets_of(granularity).erase(0, granularity.row_id(round_up(time, granularity.width), 0));
  }

  void drop_registered(Keep keep, Time before) {
    if (before == Time()) return;
    for (const TableInfo& table : all_tables()) {
      if (table.purge.before && table.purge.keep == keep) table.purge.before(database_, before);
      for (const TimeKey& key : table.times) {
        if (key.keep != keep) continue;
        ExpiryQueue rows(database_, {table.name, key.column}, key.value(Time()));
        if (rows.erase(0, key.value(before)) >= ExpiryQueue::kRowsAtOnce) budget_ = 0;
      }
    }
  }

  // What has no age limit of its own.
  void drop_what_follows() {
    for (const Granularity& granularity : kGranularities) {
      if (&granularity != &kFiveMinutes && &granularity != &kHourly) {
        drop_buckets(granularity, read_horizon(database_, granularity.level));
      }
    }
    // Readers go by the horizon, so nothing may go ahead of the samples or rollups of its time.
    const auto segment = oldest_segment(database_);
    const Time samples = segment ? std::min(segment->times.since, now_) : now_;
    for (const Level level : kLevels) {
      Time before = std::min(cutoffs_[size_t(level)], samples);
      if (level != Level::Samples) {
        const Granularity& granularity = level == Level::Minutes ? kFiveMinutes : kHourly;
        const auto id = buckets_of(granularity).oldest();
        if (id && *id < granularity.end_id())
          before = std::min(before, granularity.start_of_row(*id));
      }
      before = std::max(before, std::min(read_horizon(database_, level), now_));
      drop_registered(static_cast<Keep>(level), before);
    }
  }

  // What the next sweep and slice of sealing may need.
  uint64_t headroom() { return (128 << 10) + 64 * read_state(database_, state::kPortCount); }

  uint64_t cap() const { return cap_without_log(retention_.max_bytes); }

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
      if (at_cap && trim_events()) continue;
      const auto level = trim(at_cap ? Level::Hours : Level::Minutes);
      if (!level) return;
      constexpr std::array kNames{"samples", "five-minute rollups", "hourly rollups"};
      announce_trim(kNames[size_t(*level)], read_horizon(database_, *level), at_cap);
    }
  }

  // A flood of events must not take the room of everything else. The last hour's stay.
  bool trim_events() {
    const auto newest = database_.integer("SELECT max(id) FROM events");
    Statement last_to_go =
        database_.query("SELECT time FROM events WHERE id <= ? ORDER BY id DESC LIMIT 1",
                        newest.value_or(0) - int64_t(cap() / 4 / kEventBytes));
    if (!last_to_go.step()) return false;
    const Time before = std::min(last_to_go.time(0), now_ - 1h);
    last_to_go.bind(0);
    const int64_t dropped = ExpiryQueue(database_, kEvents).erase(0, key_of(before));
    if (dropped == 0) return false;
    if (dropped >= ExpiryQueue::kRowsAtOnce) budget_ = 0;
    announce_trim("events", before, true);
    return true;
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

  void announce_trim(const std::string& what, Time before, bool at_cap) {
    const uint64_t limit = at_cap ? retention_.max_bytes : retention_.min_free_bytes;
    const std::string detail = fmt::format(
        "{} {}, so the oldest {} are being dropped early, starting with those before {}",
        at_cap ? "The file has reached its cap of" : "Free disk space is below the floor of",
        format_quantity(double(limit), "B"), what, format_utc(before));
    announce(database_, what, {now_, EventKind::HistoryTrimmed, {}, {}, detail});
  }

  Database& database_;
  const Retention& retention_;
  Time now_;
  std::array<Time, kLevels.size()> cutoffs_;  // by age alone
  int64_t budget_ = kBlobsPerSlice;
};

}  // namespace

bool purge_slice(Database& database, const Retention& retention) {
  const auto last = read_last_sweep(database);
  if (!last) return false;
  Purger purger(database, retention, last->started);
  try {
    Transaction transaction(database, Access::Write);
    const bool more = purger.run();
    transaction.commit();
    return more || purger.shrink();
  } catch (const ExpiryQueue::Stuck& stuck) {
    stuck.leave_behind(database);
    const std::string detail = fmt::format(
        "Some expired rows of table {} lie on a damaged page, and are left in the file. A copy by "
        "'perfmgr-query backup' is without them",
        stuck.key.table);
    announce(database, "damaged page", {last->started, EventKind::DamagedChunk, {}, {}, detail});
    return true;
  }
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
