#include "storage/series/slow_tables.h"

#include "storage/series/format_1_details.h"
#include "storage/tables/horizon.h"
#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

constexpr std::string_view kHorizon = "slow_horizon";
constexpr std::string_view kBlobColumns = "(id INTEGER PRIMARY KEY, data BLOB NOT NULL)";

constexpr int kBlockShift = 20;
constexpr int kGaugesShift = 36;
constexpr int kHourShift = 37;
constexpr int kSeriesShift = 16;
constexpr int kBucketShift = 25;
constexpr int kTierShift = 56;

// Later times than keys have room for can only be the open end of a period.
int64_t bucket_of(Time time, Milliseconds width) {
  return std::clamp<int64_t>(time.time_since_epoch() / width, 0, (1 << 24) - 1);
}

void note_horizon(Database& database, Time before) {
  const auto last = database.integer("SELECT max(id) FROM slow_chunks WHERE id < ?",
                                     SlowShelf{before}.first_id());
  if (!last) return;
  const Time hour = SlowShelf::of_id(*last).hour;
  const Time end =
      std::max(hour + kSlowHour, read_slow_horizon(database, {hour, hour + kSlowHour}));
  write_state(database, kHorizon, end.time_since_epoch().count());
}

void purge_properties(Database& database, Time before) {
  database.run("DELETE FROM former_properties WHERE until < ?", before);
}

TableInfo sample_table(std::string_view name, Keep keep, Purge purge = {}) {
  const auto first_id = [](Time time) { return SlowShelf{time}.first_id(); };
  return {.name = name,
          .definition = kBlobColumns,
          .blobs = true,
          .times = {{keep, "id", kSlowHour, first_id}},
          .purge = purge};
}

TimeKey key_of(const SlowGranularity& granularity) {
  return {granularity.keep, "id", granularity.width,
          [granularity](Time time) { return granularity.row_id(time); }};
}

}  // namespace

SlowShelf SlowShelf::of_id(int64_t id) {
  return {Time(kSlowHour * (id >> kHourShift)), (id >> kGaugesShift & 1) != 0,
          uint16_t(id >> kBlockShift)};
}

int64_t SlowShelf::first_id() const {
  return bucket_of(hour, kSlowHour) << kHourShift | int64_t{gauges} << kGaugesShift |
         int64_t{block} << kBlockShift;
}

int64_t SlowGranularity::row_id(Time time, SlowSeries series, BlockId block) const {
  return number << kTierShift | bucket_of(time, width) << kBucketShift |
         series.number() << kSeriesShift | block;
}

Time SlowGranularity::start_of_row(int64_t id) const {
  return Time(width * ((id - (number << kTierShift)) >> kBucketShift));
}

const SlowGranularity* hourly_granularity(SlowSeries series) {
  if (series.is_gauge()) return nullptr;
  return series.counts_errors() ? &kErrorHours : &kCounterHours;
}

Time read_slow_horizon(Database& database, Period period) {
  return horizon_for(database, Time(Milliseconds(read_state(database, kHorizon))), period);
}

std::vector<TableInfo> slow_tables() {
  return {
      sample_table(kSlowLog, Keep::Hours),
      sample_table(kSlowPieces, Keep::Hours),
      sample_table(kSlowChunks, Keep::Minutes, {Keep::Minutes, note_horizon}),
      {.name = kSlowRollups,
       .definition = kBlobColumns,
       .blobs = true,
       .times = {key_of(kErrorHours), key_of(kCounterHours), key_of(kSlowDays)}},
      {.name = "slow_readings",
       .definition = kBlobColumns,
       .fill = convert_detail_readings,
       .blobs = true,
       .excerpt = kNoRows},
      {.name = "properties",
       .definition = "(property TEXT, port_id INTEGER, since INTEGER NOT NULL, value NOT NULL, "
                     "PRIMARY KEY (property, port_id)) WITHOUT ROWID",
       .excerpt = "since < ?2"},
      {.name = "former_properties",
       .definition =
           "(property TEXT, port_id INTEGER, since INTEGER, value NOT NULL, "
           "until INTEGER NOT NULL, PRIMARY KEY (property, port_id, since)) WITHOUT ROWID",
       .indexes = {"until"},
       .purge = {Keep::Topologies, purge_properties},
       .excerpt = "since < ?2 AND until > ?1"},
      {.name = "old_details",
       .definition = kOldDetailsColumns,
       .fill = set_details_aside,
       .excerpt = "bucket BETWEEN ?1 / 300000 AND ?2 / 300000"},
      {.name = "lost_details", .definition = "(until INTEGER NOT NULL)", .fill = note_lost_details},
  };
}

}  // namespace perfmgr::storage
