#include "storage/sql/sql_plan.h"
#include "storage/sql/sql_rows.h"
#include "storage/sqlite.h"

namespace perfmgr::storage {
namespace {

using namespace sql_column;

uint64_t unit_of(Counter counter) {
  return info(counter).unit == CounterUnit::Words ? kBytesPerWord : 1;
}

std::string flags_text(const Summary& counts) {
  std::string text = counts.gap ? " gap" : "";
  const CounterSet partial = counts.known & counts.unknown;
  for (const Counter counter : counts.cleared | counts.saturated | partial) {
    if (counts.cleared.has(counter)) text += fmt::format(" cleared:{}", info(counter).name);
    if (counts.saturated.has(counter)) text += fmt::format(" saturated:{}", info(counter).name);
    if (partial.has(counter)) text += fmt::format(" partial:{}", info(counter).name);
  }
  return text.erase(0, 1);
}

class CountRows final : public SqlRows {
 public:
  CountRows(std::unique_ptr<RowSource> source, PortCatalogue& catalogue)
      : source_(std::move(source)), catalogue_(catalogue) {}

  void start(int number, std::string_view plan, sqlite3_value** values) override {
    source_->start(follow_plan(number, plan, values, catalogue_));
  }

  size_t fetch() override {
    rows_.clear();
    while (rows_.empty() && source_->fetch(rows_)) {
    }
    return rows_.size();
  }

  void give(size_t position, int column, sqlite3_context* context) const override {
    const Row& row = rows_[position];
    if (column == kTime) {
      sqlite3_result_int64(context, row.time.time_since_epoch().count());
    } else if (column < kSeconds) {
      give_port(context, catalogue_, row.port, column);
    } else if (column == kSeconds) {
      sqlite3_result_double(context, seconds_in(row.counts.covered));
    } else if (column < kFlags) {
      const auto counter = static_cast<Counter>(column - kFirstCounter);
      if (!row.counts.known.has(counter)) return;
      give_count(context, __int128_t{row.counts.sums[counter]} * unit_of(counter));
    } else if (column == kFlags) {
      give_text(context, flags_text(row.counts));
    } else {
      const Counter counter = kPeakCounters[column - kFirstPeak];
      const auto peak = row.counts.peak_rate(counter);
      if (peak) sqlite3_result_double(context, *peak * double(unit_of(counter)));
    }
  }

  int64_t identity(size_t row) const override { return rows_[row].identity; }

 private:
  std::unique_ptr<RowSource> source_;
  PortCatalogue& catalogue_;
  std::vector<Row> rows_;
};

// Without a tier, of samples.
SqlTable count_table(const char* name, const Granularity* granularity) {
  std::string columns(kLeadingSqlColumns);
  for (const Counter counter : kSweptCounters) {
    columns += fmt::format(", {} INTEGER", info(counter).name);
  }
  columns += ", flags TEXT";
  for (const Counter counter : kPeakCounters) {
    if (granularity) columns += fmt::format(", peak_{}_per_second REAL", info(counter).name);
  }
  return {name, "(" + columns + ")", [](sqlite3_index_info& index) { choose_plan(index, kFlags); },
          [granularity](Database& database, ReadObserver& observer, PortCatalogue& catalogue) {
            return std::make_unique<CountRows>(granularity
                                                   ? sum_rows(database, observer, *granularity)
                                                   : sample_rows(database, observer),
                                               catalogue);
          }};
}

}  // namespace

std::vector<SqlTable> count_tables() {
  return {count_table("samples", nullptr), count_table("sums_5m", &kFiveMinutes),
          count_table("sums_1h", &kHourly)};
}

}  // namespace perfmgr::storage
