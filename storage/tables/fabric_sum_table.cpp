#include "storage/tables/fabric_sum_table.h"

#include <algorithm>

#include "storage/codec/series.h"
#include "storage/granularity.h"
#include "storage/samples/segments.h"
#include "storage/tables/blob_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kTable = "fabric_sums";
constexpr std::string_view kSince = "fabric_sums_since";
constexpr int kTimeBits = 56;
// By level. A row of level 0 is at the time of its first sample.
constexpr std::array<Milliseconds, kLevels.size()> kWidths{1ms, 5min, 1h};
// With fewer, a row for each sweep takes over 3% of the file, and saves little decoding.
constexpr size_t kFewestPortsForSweepRows = 2048;

int64_t id_of(size_t level, Time time) {
  return int64_t(level) << kTimeBits | round_down(time, kWidths[level]).time_since_epoch().count();
}

struct SumRow {
  Time until;  // just after its last sample, which may lie beyond its bucket
  bool complete = true;
  FabricSums sums;

  void add(const SumRow& other) {
    until = std::max(until, other.until);
    complete &= other.complete;
    for (size_t type = 0; type < sums.size(); ++type) {
      if (other.sums[type].sweeps > 0) sums[type].add(other.sums[type]);
    }
  }
};

// A sum as it is stored. Most of these are 0, and are left out.
using Numbers = std::array<uint64_t, 3 * kSweptCount + 21>;

// Calls `field` with each member and its place among the numbers, those seldom 0 first.
template <typename Sum, typename Field>
void for_each_field(Sum& sum, Field field) {
  size_t next = 0;
  const auto fields = [&](auto&... members) { (field(members, next++), ...); };
  const auto load = [&](auto& amounts) {
    fields(amounts.port_seconds, amounts.capacity_bytes, amounts.stalled_seconds,
           amounts.lost_bytes);
  };
  fields(sum.sweeps, sum.seconds, sum.peak_utilisation, sum.peak_stall, sum.known, sum.unknown,
         sum.cleared, sum.saturated, sum.missed, sum.gap, sum.unknown_rate, sum.stall_estimated,
         sum.unmatched_misses);
  load(sum.amounts);
  for (auto& total : sum.totals) fields(total);  // whose upper half is kSweptCount further on
  next += kSweptCount;
  load(sum.backlog);
  for (auto& count : sum.backlog.counts) fields(count);
}

// With its bytes reversed, a round double is a short number.
Numbers to_numbers(const FabricSum& sum) {
  Numbers numbers{};
  for_each_field(sum, [&]<typename T>(const T& value, size_t i) {
    if constexpr (std::is_same_v<T, double>) {
      numbers[i] = __builtin_bswap64(std::bit_cast<uint64_t>(value));
    } else if constexpr (std::is_same_v<T, CounterSet>) {
      numbers[i] = value.bits();
    } else {
      numbers[i] = uint64_t(value);
      if constexpr (sizeof(T) > 8) numbers[i + kSweptCount] = uint64_t(value >> 64);
    }
  });
  return numbers;
}

void from_numbers(const Numbers& numbers, FabricSum& sum) {
  for_each_field(sum, [&]<typename T>(T& value, size_t i) {
    if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(__builtin_bswap64(numbers[i]));
    } else if constexpr (std::is_same_v<T, CounterSet>) {
      value = low_set(numbers[i]);
    } else {
      value = T(numbers[i]);
      if constexpr (sizeof(T) > 8) value |= T{numbers[i + kSweptCount]} << 64;
    }
  });
}

// Numbers come in groups of 64, each after a mask of those that are not 0.
Bytes encode(const SumRow& row) {
  BlobWriter blob;
  blob.number(row.until.time_since_epoch().count());
  blob.number(row.complete);
  for (size_t type = 0; type < row.sums.size(); ++type) {
    if (row.sums[type].sweeps == 0) continue;
    blob.number(type);
    const Numbers numbers = to_numbers(row.sums[type]);
    for (size_t first = 0; first < numbers.size(); first += 64) {
      const auto group =
          std::span(numbers).subspan(first, std::min<size_t>(64, numbers.size() - first));
      uint64_t mask = 0;
      for (size_t i = 0; i < group.size(); ++i) mask |= uint64_t{group[i] != 0} << i;
      blob.number(mask);
      for (const uint64_t number : group) {
        if (number != 0) blob.number(number);
      }
    }
  }
  return blob.finish();
}

class SumTable {
 public:
  SumTable(Database& database, ReadObserver& observer)
      : database_(database), table_(database, kTable, observer) {}

  void add_to(int64_t id, const SumRow& row) {
    SumRow sum = read(id);
    sum.add(row);
    table_.write(id, encode(sum));
  }

  // A sweep joins the row before if that is in its bucket, or reaches past it because the clock was
  // set back: a row inside another would hide that one from cuts_sweep().
  int64_t first_level_id(Time time, Milliseconds width) {
    std::optional<int64_t> before;
    table_.attempt(id_of(0, time),
                   [&] { before = last_id(0, round_down(time, kWidths[1]), time + 1ms); });
    const bool joins =
        before && (*before >= id_of(0, round_down(time, width)) || read(*before).until > time);
    return joins ? *before : id_of(0, time);
  }

  // From the widest rows that fit.
  SumRow sum_of(Period bucket, Edges edges) {
    SumRow sum;
    add_rows(bucket, kWidths.size() - 1, sum);
    if (edges == Edges::Exact)
      sum.complete &= sum.until <= bucket.until && !cuts_sweep(bucket.since);
    return sum;
  }

 private:
  SumRow read(int64_t id) {
    SumRow row;
    const auto outcome = table_.read(id, [&](ByteView bytes) {
      blob_.open(bytes);
      row.until = Time(Milliseconds(int64_t(blob_.number())));
      row.complete = blob_.number() != 0;
      while (!blob_.done()) {
        FabricSum& sum = row.sums[blob_.number(row.sums.size() - 1)];
        Numbers numbers{};
        for (uint64_t i = 0, mask = 0; i < numbers.size(); ++i, mask >>= 1) {
          if (i % 64 == 0) mask = blob_.number();
          if (mask & 1) numbers[i] = blob_.number();
        }
        from_numbers(numbers, sum);
      }
    });
    row.complete &= outcome != BlobTable::Outcome::Damaged;
    return row;
  }

  void add_rows(Period period, size_t level, SumRow& sum) {
    if (period.since >= period.until) return;
    const Period whole{round_up(period.since, kWidths[level]),
                       round_down(period.until, kWidths[level])};
    if (whole.since >= whole.until) return add_rows(period, level - 1, sum);
    add_rows({period.since, whole.since}, level - 1, sum);
    sum.complete &= table_.for_each_id(id_of(level, whole.since), id_of(level, whole.until),
                                       [&](int64_t id) { sum.add(read(id)); });
    add_rows({whole.until, period.until}, level - 1, sum);
  }

  std::optional<int64_t> last_id(size_t level, Time since, Time until) {
    return database_.integer("SELECT max(id) FROM fabric_sums WHERE id >= ? AND id < ?",
                             id_of(level, since), id_of(level, until));
  }

  // Also true where damage hides the answer. Of the rows that end then, the widest lasts longest.
  bool cuts_sweep(Time time) {
    size_t level = kWidths.size() - 1;
    while (round_down(time, kWidths[level]) != time) --level;
    std::optional<int64_t> before;
    const bool sound =
        table_.attempt(id_of(level, time), [&] { before = last_id(level, Time(), time); });
    if (!before) return !sound;
    const Time until = read(*before).until;
    return until > time || until == Time();
  }

  Database& database_;
  BlobTable table_;
  BlobReader blob_;
};

}  // namespace

std::vector<TimeKey> fabric_sum_keys() {
  std::vector<TimeKey> keys;
  for (size_t level = 0; level < kWidths.size(); ++level) {
    keys.push_back({static_cast<Keep>(level), "id", kWidths[level],
                    [level](Time time) { return id_of(level, time); }});
  }
  return keys;
}

Time fabric_sums_since(Database& database) {
  // An empty table may be the temporary one of a reader that was opened before a migration.
  if (!database.integer("SELECT max(id) FROM fabric_sums")) return Period::everything().until;
  return Time(Milliseconds(read_state(database, kSince)));
}

Milliseconds finest_sums(size_t ports, Milliseconds interval) {
  return ports >= kFewestPortsForSweepRows ? kWidths[0] : finest_rollup(interval);
}

void write_fabric_sums(Database& database, Period times, Milliseconds finest,
                       const std::optional<FabricSums>& sums) {
  if (!Period::everything().contains(times.since)) return;
  if (read_state(database, kSince) == 0) {
    const Time since = std::max({Time(1ms), read_horizon(database, Level::Samples),
                                 extent_of_samples(database).value_or(Period()).until});
    write_state(database, kSince, since.time_since_epoch().count());
  }
  ReadObserver observer;  // a damaged row stays marked as incomplete
  SumTable table(database, observer);
  const SumRow row{times.until, sums.has_value(), sums.value_or(FabricSums())};
  table.add_to(table.first_level_id(times.since, finest), row);
  for (size_t level = 1; level < kWidths.size(); ++level) {
    table.add_to(id_of(level, times.since), row);
  }
}

FabricCoverage read_fabric_sums(Database& database, Period period, Milliseconds step, Edges edges,
                                ReadObserver& observer, const FabricVisitor& visit) {
  constexpr size_t kBucketsInTransaction = 256;
  const ReadPlan first_plan(database, period);
  period = first_plan.period();
  FabricCoverage result{{period, first_plan.resolution(period.since)}};
  SumTable table(database, observer);
  std::vector<std::pair<Period, FabricSums>> batch;
  for (Time start = period.since; start < period.until; batch.clear()) {
    {
      // The daemon may have purged more since the last batch.
      const Transaction reading(database, Access::Read);
      const ReadPlan plan(database, {start, period.until});
      const Time since = fabric_sums_since(database);
      start = std::max(start, plan.period().since);
      for (size_t i = 0; i < kBucketsInTransaction && start < period.until; ++i) {
        const Time end = std::min(plan.snap(round_down(start, step) + step), period.until);
        const Period bucket{std::exchange(start, end), end};
        const SumRow row =
            bucket.since >= since ? table.sum_of(bucket, edges) : SumRow{.complete = false};
        if (row.complete) {
          if (row.until != Time()) batch.emplace_back(bucket, row.sums);
        } else if (!result.unsummed.empty() && result.unsummed.back().until == bucket.since) {
          result.unsummed.back().until = end;
        } else {
          result.unsummed.push_back(bucket);
        }
      }
    }
    observer.interrupt();
    for (const auto& [bucket, sums] : batch) visit(bucket, sums);
  }
  return result;
}

}  // namespace perfmgr::storage
