#include <algorithm>

#include "fabric/gauges.h"
#include "storage/series/slow_reader.h"
#include "storage/sql/sql_plan.h"
#include "storage/sql/sql_rows.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

using namespace sql_column;

enum class Kind { Details, Samples, Days };

enum DetailColumn { kCounter = kPortId + 1, kDuration, kDelta, kCleared, kSaturated, kBucket };
enum SeriesColumn { kSeries = kSeconds + 1, kValue, kSeriesFlags, kLeast, kGreatest, kLast };

constexpr Milliseconds kDetailBucket = std::chrono::minutes(5);

// The constraints that are followed beside those on ports and times. Their values come after those
// of the plan, in this order, and the plan's number has a bit for each that is there.
enum Extra { kOneSeries, kFirstBucket, kLastBucket };

bool serves_as(Extra extra, Kind kind, int column, int test) {
  const bool equal = test == SQLITE_INDEX_CONSTRAINT_EQ;
  if (extra == kOneSeries) return equal && column == (kind == Kind::Details ? +kCounter : +kSeries);
  if (kind != Kind::Details || column != kBucket) return false;
  if (extra == kFirstBucket) {
    return equal || test == SQLITE_INDEX_CONSTRAINT_GE || test == SQLITE_INDEX_CONSTRAINT_GT;
  }
  return test == SQLITE_INDEX_CONSTRAINT_LE || test == SQLITE_INDEX_CONSTRAINT_LT;
}

void choose_slow_plan(sqlite3_index_info& index, Kind kind) {
  int values = choose_plan(index, kind == Kind::Details ? +kCounter : +kSeconds);
  index.idxNum = 0;
  for (const Extra extra : {kOneSeries, kFirstBucket, kLastBucket}) {
    for (int i = 0; i < index.nConstraint; ++i) {
      const auto& each = index.aConstraint[i];
      if (!each.usable || !serves_as(extra, kind, each.iColumn, each.op) ||
          sqlite3_stricmp(sqlite3_vtab_collation(&index, i), "BINARY") != 0) {
        continue;
      }
      index.aConstraintUsage[i].argvIndex = ++values;
      index.idxNum |= 1 << extra;
      index.estimatedCost /= 10;
      break;
    }
  }
}

class SlowRows final : public SqlRows {
 public:
  SlowRows(Kind kind, Database& database, ReadObserver& observer, PortCatalogue& catalogue)
      : kind_(kind), database_(database), observer_(observer), catalogue_(catalogue) {}

  void start(int number, std::string_view plan, sqlite3_value** values) override {
    RowQuery query = follow_plan(0, plan, values, catalogue_);
    rest_ = query.period;
    series_ = all_slow_series();
    if (kind_ == Kind::Details) {
      std::erase_if(series_, [](SlowSeries series) { return series.number() >= kPerfMgtCount; });
    }
    values += plan.size() / 2;
    for (const Extra extra : {kOneSeries, kFirstBucket, kLastBucket}) {
      if (number >> extra & 1) follow(extra, *values++);
    }
    if (kind_ == Kind::Days) {
      rest_ = {round_up(rest_.since, kSlowDay), round_up(rest_.until, kSlowDay)};
    }
    blocks_.clear();
    for (BlockChoice& block : query.ports) {
      const BlockId slow_block = slow_block_of(port_at(block.block, 0));
      if (blocks_.empty() || slow_block_of(port_at(blocks_.back()[0].block, 0)) != slow_block) {
        blocks_.emplace_back();
      }
      blocks_.back().push_back(std::move(block));
    }
    next_block_ = blocks_.size();
  }

  // An hour or day of one block at a time.
  size_t fetch() override {
    rows_.clear();
    while (rows_.empty() && (next_block_ < blocks_.size() || next_period())) {
      SlowReader reader(database_, observer_, blocks_[next_block_++], series_);
      kind_ == Kind::Days ? add_sums(reader) : add_samples(reader);
    }
    return rows_.size();
  }

  void give(size_t position, int column, sqlite3_context* context) const override {
    const SlowSqlRow& row = rows_[position];
    if (column == kTime) return sqlite3_result_int64(context, row.time.time_since_epoch().count());
    if (kind_ == Kind::Details) return sqlite3_result_int64(context, detail_column(row, column));
    if (column < kSeconds) return give_port(context, catalogue_, row.port, column);
    if (column == kSeries) return give_text(context, row.series.name());
    const SlowSummary& sums = row.summary;
    if (column == kSeriesFlags) {
      return give_text(context, sums.cleared && sums.saturated ? "cleared saturated"
                                : sums.cleared                 ? "cleared"
                                : sums.saturated               ? "saturated"
                                                               : "");
    }
    if (!row.series.is_gauge()) {
      if (column == kSeconds) sqlite3_result_double(context, seconds_in(row.duration));
      if (column == kValue && sums.known) give_count(context, sums.sum);
    } else if (column != kSeconds) {
      const double steps = column == kValue      ? sums.mean()
                           : column == kLeast    ? sums.least
                           : column == kGreatest ? sums.greatest
                                                 : sums.last;
      sqlite3_result_double(context, in_units(row.series.gauge(), steps));
    }
  }

 private:
  struct SlowSqlRow {
    PortId port;
    SlowSeries series;
    Time time;
    Milliseconds duration;
    SlowSummary summary;
  };

  static int64_t detail_column(const SlowSqlRow& row, int column) {
    switch (column) {
      case kPortId:
        return row.port;
      case kCounter:
        return row.series.number();
      case kDuration:
        return row.duration.count();
      case kDelta:
        return int64_t(row.summary.sum);
      case kCleared:
        return row.summary.cleared;
      case kSaturated:
        return row.summary.saturated;
      default:
        return row.time.time_since_epoch() / kDetailBucket;
    }
  }

  // SQLite tests each constraint again, so one of an odd type can be passed over.
  void follow(Extra extra, sqlite3_value* value) {
    if (kind_ != Kind::Details) {
      if (sqlite3_value_type(value) != SQLITE_TEXT) return;
      const std::string_view name = reinterpret_cast<const char*>(sqlite3_value_text(value));
      std::erase_if(series_, [&](SlowSeries series) { return series.name() != name; });
      return;
    }
    if (sqlite3_value_type(value) != SQLITE_INTEGER) return;
    const int64_t number = std::clamp<int64_t>(sqlite3_value_int64(value), -1, INT32_MAX);
    if (extra == kOneSeries) {
      std::erase_if(series_, [&](SlowSeries series) { return series.number() != number; });
    } else if (extra == kFirstBucket) {
      rest_.since = std::max(rest_.since, Time(kDetailBucket * number));
    } else {
      rest_.until = std::min(rest_.until, Time(kDetailBucket * (number + 1)));
    }
  }

  bool next_period() {
    if (blocks_.empty() || rest_.since >= rest_.until) return false;
    SlowReader reader(database_, observer_, {}, {});
    const bool days = kind_ == Kind::Days;
    const auto start = days ? reader.next_day(rest_.since) : reader.next_hour(rest_.since);
    if (!start || *start >= rest_.until) return false;
    period_ = {std::max(*start, rest_.since),
               std::min(*start + (days ? kSlowDay : kSlowHour), rest_.until)};
    rest_.since = period_.until;
    next_block_ = 0;
    return true;
  }

  void add_samples(SlowReader& reader) {
    reader.samples(period_, [&](size_t port, size_t, const SlowSample& sample) {
      if (kind_ == Kind::Details && sample.quiet()) return;
      rows_.push_back(
          {PortId(port), sample.series, sample.time, sample.duration, SlowSummary::of(sample)});
    });
  }

  void add_sums(SlowReader& reader) {
    std::map<std::pair<size_t, size_t>, SlowSummary> sums;
    reader.parts(period_, kSlowDay, [&](size_t port, size_t column, Time, const SlowSummary& part) {
      sums[{port, column}].add(part);
    });
    for (const auto& [key, sum] : sums) {
      rows_.push_back({PortId(key.first), series_[key.second], period_.since, sum.covered, sum});
    }
  }

  Kind kind_;
  Database& database_;
  ReadObserver& observer_;
  PortCatalogue& catalogue_;
  std::vector<SlowSeries> series_;
  std::vector<PortChoice> blocks_;  // one for each slow block
  Period period_;                   // that is being read
  Period rest_;
  size_t next_block_ = 0;
  std::vector<SlowSqlRow> rows_;
};

SqlTable slow_table(const char* name, Kind kind, std::string_view columns) {
  return {name,
          fmt::format("({}, PRIMARY KEY (time, port_id, {})) WITHOUT ROWID", columns,
                      kind == Kind::Details ? "counter" : "series"),
          [kind](sqlite3_index_info& index) { choose_slow_plan(index, kind); },
          [kind](Database& database, ReadObserver& observer, PortCatalogue& catalogue) {
            return std::make_unique<SlowRows>(kind, database, observer, catalogue);
          }};
}

}  // namespace

std::vector<SqlTable> slow_series_tables() {
  const std::string columns =
      fmt::format("{}, series TEXT, value NUMERIC, flags TEXT", kLeadingSqlColumns);
  return {
      slow_table("details", Kind::Details,
                 "time INTEGER, port_id INTEGER, counter INTEGER, duration INTEGER, "
                 "delta INTEGER, cleared INTEGER, saturated INTEGER, bucket INTEGER"),
      slow_table("slow_samples", Kind::Samples, columns),
      slow_table("slow_sums_1d", Kind::Days, columns + ", least REAL, greatest REAL, last REAL")};
}

}  // namespace perfmgr::storage
