#include "storage/granularity.h"

#include <algorithm>

#include "storage/tables/horizon.h"
#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

using namespace std::chrono_literals;

constexpr int kBucketBits = 40;
// With fewer samples in a bucket, a rollup adds more than a fifth to their size.
constexpr int kFewestSamples = 30;

void split_into(Period period, size_t tiers, std::vector<Piece>& pieces) {
  if (period.since >= period.until) return;
  if (tiers == 0) return pieces.push_back({period, nullptr});
  const Granularity& granularity = kGranularities[tiers - 1];
  const Period whole{round_up(period.since, granularity.width),
                     round_down(period.until, granularity.width)};
  if (whole.since >= whole.until) return split_into(period, tiers - 1, pieces);
  split_into({period.since, whole.since}, tiers - 1, pieces);
  pieces.push_back({whole, &granularity});
  split_into({whole.until, period.until}, tiers - 1, pieces);
}

}  // namespace

Milliseconds age_limit(const Retention& retention, Level level) {
  const std::array ages{retention.samples, retention.minutes, retention.hours};
  return *std::max_element(ages.begin(), ages.begin() + size_t(level) + 1);
}

int64_t Granularity::row_id(Time time, BlockId block) const {
  return storage::row_id(number << kBucketBits | time.time_since_epoch() / width, block);
}

Time Granularity::start_of_row(int64_t id) const {
  return Time(width * ((id >> kBlockBits) - (number << kBucketBits)));
}

int64_t Granularity::end_id() const { return storage::row_id((number + 1) << kBucketBits, 0); }

Milliseconds finest_rollup(Milliseconds interval) {
  return std::ranges::find_if(kGranularities,
                              [&](const Granularity& granularity) {
                                return granularity.level != Level::Samples ||
                                       granularity.width >= interval * kFewestSamples;
                              })
      ->width;
}

std::optional<Time> next_bucket(Database& database, const Granularity& granularity, Time from) {
  const auto id = database.integer("SELECT min(id) FROM rollups WHERE id >= ? AND id < ?",
                                   granularity.row_id(round_up(from, granularity.width), 0),
                                   granularity.end_id());
  return id ? std::optional(granularity.start_of_row(*id)) : std::nullopt;
}

std::optional<Period> extent(Database& database, const Granularity& granularity) {
  const auto first =
      next_bucket(database, granularity,
                  round_down(read_horizon(database, granularity.level), granularity.width));
  if (!first) return {};
  const auto last =
      database.integer("SELECT max(id) FROM rollups WHERE id < ?", granularity.end_id());
  return Period{*first, granularity.start_of_row(*last) + granularity.width};
}

Time read_horizon(Database& database, Level level) {
  const Time horizon = stored_horizon(database, level);
  if (horizon == Time()) return horizon;
  // One set while the clock ran ahead would hide all that has been recorded since.
  const auto last = read_last_sweep(database);
  return last && horizon > last->started + last->took + 1min ? Time() : horizon;
}

void advance_horizon(Database& database, Level level, Time time) {
  for (const Level finer : kLevels) {
    if (finer > level || read_horizon(database, finer) >= time) continue;
    write_horizon(database, finer, time);
  }
}

ReadPlan::ReadPlan(Database& database, Period asked) {
  const Transaction reading(database, Access::Read);
  asked = clip_to_excerpt(database, asked);
  const Time since = std::max(asked.since, read_horizon(database, Level::Hours));
  // A level takes over from the coarser one only at the end of one of that one's buckets.
  const Time samples = horizon_for(database, stored_horizon(database, Level::Samples), asked);
  if (since < samples) {
    const Time minutes = horizon_for(database, stored_horizon(database, Level::Minutes), asked);
    if (since < minutes) minutes_from_ = round_up(minutes, kHourly.width);
    samples_from_ = std::max(round_up(samples, kFiveMinutes.width), minutes_from_);
  }
  if (asked.until <= since) {
    period_ = {since, since};
  } else {
    period_ = {round_down(since, std::max(resolution(since), 1ms)), snap(asked.until)};
  }
}

Milliseconds ReadPlan::resolution(Time time) const {
  if (time >= samples_from_) return {};
  return time >= minutes_from_ ? kFiveMinutes.width : kHourly.width;
}

Time ReadPlan::snap(Time time) const { return round_up(time, std::max(resolution(time), 1ms)); }

std::vector<Piece> split(Period period) {
  std::vector<Piece> pieces;
  split_into(period, kGranularities.size(), pieces);
  return pieces;
}

}  // namespace perfmgr::storage
