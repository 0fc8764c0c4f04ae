#pragma once

#include <array>

#include "storage/series/slow_codec.h"
#include "storage/tables/blob_table.h"
#include "storage/tables/registry.h"

// The tables of slow series and their keys. A sample moves through the first three:
//
//   slow_log     a row for each sweep, about any ports
//   slow_pieces  the log sorted into blocks, every minute or so
//   slow_chunks  a block's pieces joined, once their hour is over
//   slow_rollups the sums of all that has ever become a chunk
namespace perfmgr::storage {

inline constexpr std::string_view kSlowLog = "slow_log";
inline constexpr std::string_view kSlowPieces = "slow_pieces";
inline constexpr std::string_view kSlowChunks = "slow_chunks";
inline constexpr std::string_view kSlowRollups = "slow_rollups";

inline constexpr Milliseconds kSlowHour = std::chrono::hours(1);
inline constexpr Milliseconds kSlowDay = std::chrono::days(1);

// A slow block is this many ports by number. Larger ones make one port slower to read, and smaller
// ones all ports.
inline constexpr PortId kSlowBlockPorts = 256;
constexpr BlockId slow_block_of(PortId port) { return port / kSlowBlockPorts; }

// The rows of the first three tables that hold an hour of one block's counters, or of its gauges.
// In the log, the block is 0 and gauges lie among the counters.
struct SlowShelf {
  Time hour;
  bool gauges = false;
  BlockId block = 0;

  static SlowShelf of_id(int64_t id);
  int64_t first_id() const;
  int64_t end_id() const { return SlowShelf{hour, gauges, block + 1}.first_id(); }
  auto operator<=>(const SlowShelf&) const = default;
};

// Rollups of one width and lifetime. Buckets are multiples of the width since the epoch.
struct SlowGranularity {
  int64_t number;
  Milliseconds width;
  Keep keep;

  int64_t row_id(Time time, SlowSeries series = {}, BlockId block = 0) const;
  Time start_of_row(int64_t id) const;
};

// Errors keep their hours for as long as swept errors do. Those of other counters only spare
// queries the chunks, and expire with them. Gauges are read too seldom to need hours.
inline constexpr SlowGranularity kErrorHours{0, kSlowHour, Keep::Hours};
inline constexpr SlowGranularity kCounterHours{1, kSlowHour, Keep::Minutes};
inline constexpr SlowGranularity kSlowDays{2, kSlowDay, Keep::Hours};

// Null for a gauge.
const SlowGranularity* hourly_granularity(SlowSeries series);

// The time before which chunks have been purged, as it bears on a period.
Time read_slow_horizon(Database& database, Period period);

// The rows of the registry for all of storage/series/.
std::vector<TableInfo> slow_tables();

}  // namespace perfmgr::storage
