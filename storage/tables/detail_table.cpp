#include "storage/tables/detail_table.h"

#include <algorithm>

#include "storage/tables/blob_table.h"
#include "storage/tables/expiry_queue.h"

namespace perfmgr::storage {
namespace {

constexpr int kAttributeBits = 16;

// A port's number and its position in the query.
using Wanted = std::pair<PortId, uint32_t>;
using Found = std::pair<uint32_t, DetailSample>;

std::vector<Wanted> in_order_of_number(const PortChoice& choice) {
  std::vector<Wanted> wanted;
  for (const BlockChoice& block : choice) {
    for (const auto [slot, cell] : block.targets) {
      wanted.emplace_back(port_at(block.block, slot), cell);
    }
  }
  return wanted;
}

DetailSample detail_in(const Statement& row, PortKey port) {
  return {port,
          row.time(2),
          Milliseconds(row.integer(3)),
          static_cast<Counter>(row.integer(0)),
          row.integer(5) != 0,
          row.integer(6) != 0,
          uint64_t(row.integer(4))};
}

// From a row that is not wanted it jumps to where the next one could be.
std::vector<Found> read_bucket(Database& database, int64_t bucket, const SampleQuery& query,
                               std::span<const Counter> counters, std::span<const Wanted> wanted) {
  const Transaction reading(database, Access::Read);
  Statement rows = database.query(
      "SELECT counter, port_id, time, duration, delta, cleared, saturated FROM details "
      "WHERE bucket = ? AND (counter, port_id) >= (?, ?) ORDER BY counter, port_id, time",
      bucket, 0, 0);
  std::vector<Found> found;
  while (rows.step()) {
    const auto counter = static_cast<Counter>(rows.integer(0));
    const auto port = PortId(rows.integer(1));
    auto next = std::ranges::lower_bound(wanted, port, {}, &Wanted::first);
    if (next == wanted.end() || (!counters.empty() && !std::ranges::count(counters, counter))) {
      rows.bind(bucket, index(counter) + 1, wanted.front().first);
    } else if (next->first != port) {
      rows.bind(bucket, counter, next->first);
    } else if (query.period.contains(rows.time(2))) {
      for (; next != wanted.end() && next->first == port; ++next) {
        found.emplace_back(next->second, detail_in(rows, query.ports[next->second]));
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const Found& each) { return each.second.time; });
  return found;
}

}  // namespace

void write_detail(Database& database, PortId port, const DetailSample& detail) {
  database.run(
      "INSERT INTO details VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) "
      "ON CONFLICT (bucket, counter, port_id, time) DO UPDATE SET duration = duration + ?4, "
      "delta = delta + ?5, cleared = cleared | ?6, saturated = saturated | ?7",
      detail.time, port, detail.counter, detail.duration, detail.delta, detail.cleared,
      detail.saturated, detail_bucket(detail.time));
}

void read_details(Database& database, const SampleQuery& query, std::span<const Counter> counters,
                  const Watch& watch, const DetailVisitor& visit) {
  const std::vector<Wanted> wanted = in_order_of_number(choose_ports(database, query.ports));
  if (wanted.empty()) return;
  const auto next = [&](int64_t from) { return next_key(database, {"details", "bucket"}, from); };
  for (auto bucket = next(detail_bucket(query.period.since));
       bucket && *bucket <= detail_bucket(query.period.until); bucket = next(*bucket + 1)) {
    watch.interrupt();
    for (const auto& [position, detail] : read_bucket(database, *bucket, query, counters, wanted)) {
      visit(position, detail);
    }
  }
}

void write_detail_reading(Database& database, PortId port, const SlowReading& reading) {
  BlobWriter blob;
  blob.number(reading.time.time_since_epoch().count());
  blob.number(reading.layout);
  for (const CounterValue& each : reading.counters) blob.number(each.value);
  database.run("REPLACE INTO detail_readings VALUES (?, ?)",
               int64_t{port} << kAttributeBits | reading.source, blob.finish());
}

std::vector<SlowReading> read_detail_readings(Database& database, const PortDirectory& directory,
                                              Watch& watch) {
  const Transaction transaction(database, Access::Read);
  BlobTable table(database, "detail_readings", watch);
  BlobReader blob;
  std::vector<SlowReading> readings;
  table.for_each_id(0, std::ssize(directory.entries()) << kAttributeBits, [&](int64_t id) {
    table.read(id, [&](ByteView bytes) {
      blob.open(bytes);
      SlowReading reading{directory.entries()[id >> kAttributeBits].port,
                          Time(Milliseconds(int64_t(blob.number()))),
                          {},
                          uint16_t(id),
                          uint8_t(blob.number())};
      while (!blob.done()) reading.counters.push_back({.value = blob.number()});
      readings.push_back(std::move(reading));
    });
  });
  return readings;
}

}  // namespace perfmgr::storage
