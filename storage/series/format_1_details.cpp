#include "storage/series/format_1_details.h"

#include "storage/granularity.h"
#include "storage/series/last_readings.h"
#include "storage/series/slow_tables.h"
#include "storage/tables/event_table.h"
#include "storage/tables/horizon.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

constexpr Milliseconds kBucket = std::chrono::minutes(5);
constexpr int kAttributeBits = 16;
constexpr size_t kRowsPerSlice = 50'000;

int64_t bucket_of(Time time) { return time.time_since_epoch() / kBucket; }

// If so the file stays in format 1, and the new tables are temporary.
bool only_reading(Database& database) {
  return database.integer("SELECT 1 FROM sqlite_temp_master WHERE name = 'old_details'")
      .has_value();
}

SlowRow row_of(const Statement& row) {
  return {PortId(row.integer(1)),
          {Counter(row.integer(2)), row.integer(5) != 0, row.integer(6) != 0, row.time(0),
           Milliseconds(row.integer(3)), uint64_t(row.integer(4))}};
}

// The values were those of the attribute's counters, in their order.
SlowReading reading_in(BlobReader& blob, PmaAttribute attribute) {
  SlowReading reading{.time = Time(Milliseconds(int64_t(blob.number()))),
                      .source = uint16_t(attribute),
                      .layout = uint8_t(blob.number())};
  for (size_t i = kSweptCount; i < kCounterCount && !blob.done(); ++i) {
    if (info(Counter(i)).narrow.attribute != attribute) continue;
    reading.counters.push_back({.counter = Counter(i), .value = blob.number()});
  }
  return reading;
}

}  // namespace

void set_details_aside(Database& database) {
  const bool reading = only_reading(database);
  database.execute("DROP TABLE old_details");
  database.execute(reading ? "CREATE TEMP VIEW old_details AS SELECT * FROM main.details"
                           : "ALTER TABLE details RENAME TO old_details");
}

void convert_detail_readings(Database& database) {
  if (only_reading(database)) return;
  ReadObserver observer;
  LastReadings readings(database, observer);
  LastReadings::Changes changes;
  BlobTable table(database, "detail_readings", observer);
  BlobReader blob;
  table.for_each_id(0, INT64_MAX, [&](int64_t id) {
    table.read(id, [&](ByteView bytes) {
      blob.open(bytes);
      readings.prepare(PortId(id >> kAttributeBits), reading_in(blob, PmaAttribute(uint16_t(id))),
                       changes);
    });
  });
  readings.write(database, changes);
  report_damage(database, observer);
}

void note_lost_details(Database& database) {
  const auto settings = read_settings(database);
  if (!settings) return;
  const Time until = std::max(stored_horizon(database, Level::Samples),
                              recorded_time_ago(database, settings->retention.samples));
  if (until != Time()) database.run("INSERT INTO lost_details VALUES (?)", until);
}

Time read_details_lost_until(Database& database) {
  return Time(Milliseconds(database.integer("SELECT until FROM lost_details").value_or(0)));
}

std::optional<Time> next_old_details(Database& database, Time from) {
  const auto bucket =
      database.integer("SELECT min(bucket) FROM old_details WHERE bucket >= ?", bucket_of(from));
  return bucket ? std::optional(Time(kBucket * *bucket)) : std::nullopt;
}

void read_old_details(Database& database, Time hour, const SeriesSet& series, PortId first,
                      PortId end, std::vector<SlowRow>& rows) {
  Statement found(database,
                  "SELECT * FROM old_details WHERE bucket = ? AND counter = ? AND port_id >= ? "
                  "AND port_id < ?");
  for (auto next = next_old_details(database, hour); next && *next < hour + kSlowHour;
       next = next_old_details(database, *next + kBucket)) {
    for (size_t counter = kSweptCount; counter < kCounterCount; ++counter) {
      if (!series[counter]) continue;
      found.bind(bucket_of(*next), counter, first, end);
      while (found.step()) rows.push_back(row_of(found));
    }
  }
}

std::vector<SlowRow> take_old_details(Database& database) {
  std::vector<SlowRow> rows;
  const auto first = next_old_details(database, Time());
  if (!first) return rows;
  // Whole buckets, of one hour.
  const int64_t end = bucket_of(round_down(*first, kSlowHour) + kSlowHour);
  int64_t bucket = bucket_of(*first);
  for (; bucket < end && rows.size() < kRowsPerSlice; ++bucket) {
    Statement found = database.query("SELECT * FROM old_details WHERE bucket = ?", bucket);
    while (found.step()) rows.push_back(row_of(found));
  }
  database.run("DELETE FROM old_details WHERE bucket < ?", bucket);
  return rows;
}

}  // namespace perfmgr::storage
