#include "storage/series/slow_writer.h"

#include <algorithm>

#include "storage/granularity.h"
#include "storage/series/format_1_details.h"
#include "storage/series/property_table.h"
#include "storage/series/slow_tables.h"
#include "storage/tables/event_table.h"
#include "storage/tables/expiry_queue.h"

namespace perfmgr::storage {
namespace {

// Every query of the open hour decodes all of the log, so it is sorted once it has this much.
constexpr int64_t kMostLogRows = 120;
constexpr int64_t kMostLogBytes = 512 << 10;
// A slice ends with the blob that takes it past this many samples.
constexpr size_t kRowsPerSlice = 100'000;

// Adds blobs with the rows, which have one shelf and are sorted, behind those that are there.
void append(Database& database, std::string_view table, SlowShelf shelf,
            std::span<const SlowRow> rows) {
  int64_t id =
      database
          .integer(fmt::format("SELECT max(id) + 1 FROM {} WHERE id >= ? AND id < ?", table),
                   shelf.first_id(), shelf.end_id())
          .value_or(shelf.first_id());
  const std::string insert = fmt::format("INSERT INTO {} VALUES (?, ?)", table);
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), kRowsPerSlice);
    database.run(insert, id++, encode_slow_samples(rows.first(count)));
    rows = rows.subspan(count);
  }
}

template <typename ShelfOf>
void distribute(Database& database, std::string_view table, std::span<const SlowRow> rows,
                ShelfOf shelf_of) {
  std::map<SlowShelf, std::vector<SlowRow>> shelves;
  auto last = shelves.end();
  for (const SlowRow& row : rows) {
    const SlowShelf shelf = shelf_of(row);
    if (last == shelves.end() || last->first != shelf) last = shelves.try_emplace(shelf).first;
    last->second.push_back(row);
  }
  for (auto& [shelf, its_rows] : shelves) {
    sort_for_packing(its_rows);
    append(database, table, shelf, its_rows);
  }
}

void write_pieces(Database& database, std::span<const SlowRow> rows) {
  distribute(database, kSlowPieces, rows, [](const SlowRow& row) {
    return SlowShelf{round_down(row.sample.time, kSlowHour), row.sample.series.is_gauge(),
                     slow_block_of(row.port)};
  });
}

// A healthy fabric's file should hardly grow in health mode, so a run of samples in which nothing
// was counted becomes one, which covers as much.
void join_quiet_samples(std::vector<SlowRow>& rows) {
  size_t kept = 0;
  for (SlowRow row : rows) {
    const SlowRow* last = kept ? &rows[kept - 1] : nullptr;
    if (last && last->port == row.port && last->sample.series == row.sample.series &&
        last->sample.quiet() && row.sample.quiet()) {
      row.sample.duration += last->sample.duration;
      --kept;
    }
    rows[kept++] = row;
  }
  rows.resize(kept);
}

class Packer {
 public:
  Packer(Database& database, Time now, Mode mode)
      : database_(database),
        mode_(mode),
        open_first_(SlowShelf{now}.first_id()),
        open_end_(SlowShelf{now + kSlowHour}.first_id()),
        rollups_(database, kSlowRollups, observer_) {}

  bool run() {
    while (done_ < kRowsPerSlice && (sort_log() || make_chunk() || convert_old_details())) {
    }
    report_damage(database_, observer_);
    return done_ >= kRowsPerSlice;
  }

 private:
  // A row of an hour that is over, or that is ahead because the clock was.
  std::optional<int64_t> closed_row(std::string_view table) {
    const auto id = next_key(database_, {table, "id"}, 0);
    if (!id || *id < open_first_) return id;
    return next_key(database_, {table, "id"}, open_end_);
  }

  // Deletes rows from the start of a range, and returns their samples.
  std::vector<SlowRow> take(std::string_view name, int64_t first, int64_t end) {
    BlobTable table(database_, name, observer_);
    std::vector<SlowRow> rows;
    int64_t last = first;
    table.for_each_id(first, end, [&](int64_t id) {
      if (rows.size() >= kRowsPerSlice) return;
      table.read(id, [&](ByteView blob) { decoder_.samples(blob, ~SeriesSet(), rows); });
      last = id;
    });
    database_.run(fmt::format("DELETE FROM {} WHERE id BETWEEN ? AND ?", name), first, last);
    done_ += rows.size() + 1;
    return rows;
  }

  bool sort_log() {
    const bool full =
        database_.integer("SELECT count(*) >= ? OR total(length(data)) >= ? FROM slow_log",
                          kMostLogRows, kMostLogBytes) == 1;
    if (!full && !closed_row(kSlowLog)) return false;
    write_pieces(database_, take(kSlowLog, 0, INT64_MAX));
    return true;
  }

  bool make_chunk() {
    const auto id = closed_row(kSlowPieces);
    if (!id) return false;
    const SlowShelf shelf = SlowShelf::of_id(*id);
    std::vector<SlowRow> rows = take(kSlowPieces, *id, std::max(shelf.end_id(), *id + 1));
    sort_for_packing(rows);
    if (mode_ == Mode::Health) join_quiet_samples(rows);
    append(database_, kSlowChunks, shelf, rows);
    for (auto row = rows.begin(); row != rows.end();) {
      const SlowSeries series = row->sample.series;
      std::vector<SlowRollupRow> sums;
      for (; row != rows.end() && row->sample.series == series; ++row) {
        if (sums.empty() || sums.back().port != row->port) sums.push_back({row->port});
        sums.back().summary.add(SlowSummary::of(row->sample));
      }
      for (const SlowGranularity* granularity : {hourly_granularity(series), &kSlowDays}) {
        if (granularity)
          add_to_rollup(granularity->row_id(shelf.hour, series, shelf.block), series, sums);
      }
    }
    return true;
  }

  // A damaged rollup is left as it is, so that readers go on knowing that it lacks something.
  void add_to_rollup(int64_t id, SlowSeries series, std::span<const SlowRollupRow> more) {
    std::span<const SlowRollupRow> old;
    const auto outcome =
        rollups_.read(id, [&](ByteView blob) { old = decoder_.rollup(blob, series); });
    if (outcome == BlobTable::Outcome::Damaged) return;
    std::vector<SlowRollupRow> sums;
    auto next = old.begin();
    for (const SlowRollupRow& row : more) {
      while (next != old.end() && next->port <= row.port) sums.push_back(*next++);
      if (sums.empty() || sums.back().port != row.port) sums.push_back({row.port});
      sums.back().summary.add(row.summary);
    }
    sums.insert(sums.end(), next, old.end());
    rollups_.write(id, encode_slow_rollup(series, sums));
  }

  bool convert_old_details() {
    const std::vector<SlowRow> rows = take_old_details(database_);
    write_pieces(database_, rows);
    done_ += rows.size();
    return !rows.empty();
  }

  Database& database_;
  Mode mode_;
  int64_t open_first_;  // the keys of the open hour
  int64_t open_end_;
  ReadObserver observer_;
  BlobTable rollups_;
  SlowDecoder decoder_;
  size_t done_ = 0;
};

}  // namespace

LastReadings::Changes write_slow_readings(Database& database, const SweepRecord& record,
                                          const PortDirectory& directory,
                                          const LastReadings& last) {
  std::vector<SlowRow> rows;
  rows.reserve(record.details.size());
  PortId port = 0;
  for (const DetailSample* before = nullptr; const DetailSample& each : record.details) {
    if (!before || before->port != each.port) port = directory.find(each.port).value();
    before = &each;
    rows.push_back(
        {port, {each.counter, each.cleared, each.saturated, each.time, each.duration, each.delta}});
  }
  LastReadings::Changes changes;
  for (const SlowReading& reading : record.slow_readings) {
    port = directory.find(reading.subject).value();
    for (const auto [gauge, value] : reading.gauges) {
      rows.push_back({port, {.series = gauge, .time = reading.time, .value = uint64_t(value)}});
    }
    if (!last.prepare(port, reading, changes)) continue;
    for (const PropertyValue& property : reading.properties) {
      write_property(database, port, reading.time, property);
    }
  }
  distribute(database, kSlowLog, rows,
             [](const SlowRow& row) { return SlowShelf{round_down(row.sample.time, kSlowHour)}; });
  last.write(database, changes);
  return changes;
}

bool pack_slow_slice(Database& database, Time now, Mode mode) {
  return Packer(database, now, mode).run();
}

}  // namespace perfmgr::storage
