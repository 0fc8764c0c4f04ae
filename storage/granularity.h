#pragma once

#include <array>
#include <vector>

#include "storage/codec/block.h"
#include "storage/database.h"
#include "storage/retention.h"

namespace perfmgr::storage {

// What expires together. Each outlasts the one before it.
enum class Level : uint8_t { Samples, Minutes, Hours };
inline constexpr std::array kLevels{Level::Samples, Level::Minutes, Level::Hours};

Milliseconds age_limit(const Retention& retention, Level level);

// Rollups of one width. Buckets are multiples of it since the epoch.
struct Granularity {
  int64_t number;
  Milliseconds width;
  Level level;

  int64_t row_id(Time time, BlockId block) const;
  Time start_of_row(int64_t id) const;
  int64_t end_id() const;
};

// Each width divides the next. The narrowest only spare queries the samples, and expire with them.
inline constexpr std::array<Granularity, 5> kGranularities{
    {{0, std::chrono::seconds(10), Level::Samples},
     {1, std::chrono::minutes(1), Level::Samples},
     {2, std::chrono::minutes(5), Level::Minutes},
     {3, std::chrono::hours(1), Level::Hours},
     {4, std::chrono::days(1), Level::Hours}}};
inline constexpr const Granularity& kFiveMinutes = kGranularities[2];
inline constexpr const Granularity& kHourly = kGranularities[3];

// The narrowest width that is worth its space at this interval.
Milliseconds finest_rollup(Milliseconds interval);

// For times since the epoch.
constexpr Time round_down(Time time, Milliseconds step) {
  return time - time.time_since_epoch() % step;
}
constexpr Time round_up(Time time, Milliseconds step) {
  return round_down(time + step - Milliseconds(1), step);
}

// The start of the tier's first bucket at or after `from`.
std::optional<Time> next_bucket(Database& database, const Granularity& granularity, Time from);
std::optional<Period> extent(Database& database, const Granularity& granularity);

// The time before which a level has been purged.
Time read_horizon(Database& database, Level level);
// Moves it on, and those of the finer levels with it.
void advance_horizon(Database& database, Level level, Time time);

// Part of a period: whole buckets of a tier, or samples if that is null.
struct Piece {
  Period period;
  const Granularity* granularity;
};

// How a period can be answered from what has not been purged.
class ReadPlan {
 public:
  ReadPlan(Database& database, Period asked);

  const Period& period() const { return period_; }
  // The narrowest that can be told apart at that time; 0 for samples.
  Milliseconds resolution(Time time) const;
  // The next time at which a bucket can end.
  Time snap(Time time) const;

 private:
  Period period_;
  Time minutes_from_;
  Time samples_from_;
};

// Into the fewest buckets, in order of time.
std::vector<Piece> split(Period period);

}  // namespace perfmgr::storage
