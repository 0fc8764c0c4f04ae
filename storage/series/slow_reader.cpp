#include "storage/series/slow_reader.h"

#include <algorithm>

#include "storage/granularity.h"
#include "storage/series/format_1_details.h"
#include "storage/tables/expiry_queue.h"
#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

const SeriesSet kCounters = ~SeriesSet() >> (SlowSeries::kEnd - SlowSeries::kFirstGauge);

// The width of what is left of a series at a time; 0 while its samples are.
Milliseconds resolution(SlowSeries series, Time time, Time horizon) {
  const Milliseconds width = series.counts_errors() ? kSlowHour : kSlowDay;
  return time < round_up(horizon, width) ? width : Milliseconds();
}

bool holds(Period outer, Time since, Milliseconds length) {
  return outer.since <= since && since + length <= outer.until;
}

bool is_in_one_step(Time since, Milliseconds length, Milliseconds step) {
  return since + length <= round_down(since, step) + step;
}

void keep_earlier(std::optional<Time>& earliest, std::optional<Time> time) {
  if (time && (!earliest || *time < *earliest)) earliest = time;
}

}  // namespace

SlowReader::SlowReader(Database& database, ReadObserver& observer, const PortChoice& ports,
                       std::vector<SlowSeries> series)
    : database_(database), observer_(observer), series_(std::move(series)) {
  for (size_t column = 0; column < series_.size(); ++column) {
    wanted_.set(series_[column].number());
    columns_[series_[column].number()] = uint16_t(column);
  }
  for (const BlockChoice& choice : ports) {
    for (const Target& target : choice.targets) {
      first_cells_.resize(port_at(choice.block, target.slot) + 1, uint32_t(cells_.size()));
      cells_.push_back(target.cell);
    }
    const BlockId block = slow_block_of(port_at(choice.block, 0));
    if (blocks_.empty() || blocks_.back().end < block) blocks_.push_back({block, block});
    blocks_.back().end = block + 1;
  }
  first_cells_.push_back(uint32_t(cells_.size()));
}

std::span<const uint32_t> SlowReader::cells_of(PortId port) const {
  if (port >= first_cells_.size() - 1) return {};
  return {cells_.begin() + first_cells_[port], cells_.begin() + first_cells_[port + 1]};
}

std::optional<int64_t> SlowReader::next_id(std::string_view table, int64_t from) {
  const Key key{table, "id"};
  std::optional<int64_t> id;
  BlobTable blobs(database_, table, observer_);
  if (blobs.attempt(from, [&] { id = next_key(database_, key, from); })) return id;
  return next_key(database_, key, skip_damage(database_, key, from));
}

std::optional<Time> SlowReader::next_hour(Time from) {
  const Transaction reading(database_, Access::Read);
  from = round_down(from, kSlowHour);
  std::optional<Time> next = next_old_details(database_, from);
  for (const std::string_view table : {kSlowLog, kSlowPieces, kSlowChunks}) {
    const auto id = next_id(table, SlowShelf{from}.first_id());
    if (id) keep_earlier(next, std::max(from, SlowShelf::of_id(*id).hour));
  }
  return next ? std::optional(round_down(*next, kSlowHour)) : std::nullopt;
}

std::optional<Time> SlowReader::next_day(Time from) {
  const Transaction reading(database_, Access::Read);
  from = round_down(from, kSlowDay);
  std::optional<Time> next = next_hour(from);
  const auto id = next_id(kSlowRollups, kSlowDays.row_id(from));
  if (id) keep_earlier(next, std::max(from, kSlowDays.start_of_row(*id)));
  return next ? std::optional(round_down(*next, kSlowDay)) : std::nullopt;
}

void SlowReader::read_rows(std::string_view name, int64_t first, int64_t end,
                           const SeriesSet& series, const RowsVisitor& visit) {
  BlobTable table(database_, name, observer_);
  table.for_each_id(first, end, [&](int64_t id) {
    rows_.clear();
    table.read(id, [&](ByteView blob) { decoder_.samples(blob, series, rows_); });
    visit(rows_);
  });
}

void SlowReader::read_blocks(std::string_view table, Time hour, Blocks blocks,
                             const SeriesSet& series, const RowsVisitor& visit) {
  for (const bool gauges : {false, true}) {
    if ((series & (gauges ? ~kCounters : kCounters)).none()) continue;
    read_rows(table, SlowShelf{hour, gauges, blocks.first}.first_id(),
              SlowShelf{hour, gauges, blocks.end}.first_id(), series, visit);
  }
}

// What is in no rollup yet. The log brings rows of other blocks along.
void SlowReader::read_unpacked(Time hour, std::span<const Blocks> blocks,
                               const RowsVisitor& visit) {
  for (const Blocks& some : blocks) {
    rows_.clear();
    read_old_details(database_, hour, wanted_, some.first * kSlowBlockPorts,
                     some.end * kSlowBlockPorts, rows_);
    visit(rows_);
    read_blocks(kSlowPieces, hour, some, wanted_, visit);
  }
  const SlowShelf log{hour};
  read_rows(kSlowLog, log.first_id(), log.end_id(), wanted_, visit);
}

void SlowReader::read_rollups(const SlowGranularity& granularity, Time bucket, size_t column,
                              const SlowPartVisitor& visit) {
  const SlowSeries series = series_[column];
  BlobTable table(database_, kSlowRollups, observer_);
  for (const Blocks& some : blocks_) {
    const int64_t first = granularity.row_id(bucket, series, some.first);
    table.for_each_id(first, first + (some.end - some.first), [&](int64_t id) {
      std::span<const SlowRollupRow> rows;
      table.read(id, [&](ByteView blob) { rows = decoder_.rollup(blob, series); });
      for (const SlowRollupRow& row : rows) {
        for (const uint32_t cell : cells_of(row.port)) visit(cell, column, bucket, row.summary);
      }
    });
  }
}

void SlowReader::samples(Period period, const SlowSampleVisitor& visit) {
  period = clip_to_excerpt(database_, period);
  std::vector<SlowRow> found;
  const auto read = [&](Time hour, BlockId block) {
    const RowsVisitor keep = [&](std::span<const SlowRow> rows) {
      for (const SlowRow& row : rows) {
        if (slow_block_of(row.port) == block && !cells_of(row.port).empty() &&
            period.contains(row.sample.time)) {
          found.push_back(row);
        }
      }
    };
    const Blocks one{block, block + 1};
    const Transaction reading(database_, Access::Read);
    read_blocks(kSlowChunks, hour, one, wanted_, keep);
    read_unpacked(hour, {&one, 1}, keep);
  };
  for (auto hour = next_hour(period.since); hour && *hour < period.until;
       hour = next_hour(*hour + kSlowHour)) {
    for (const Blocks& some : blocks_) {
      for (BlockId block = some.first; block < some.end; ++block) {
        found.clear();
        read(*hour, block);
        std::ranges::stable_sort(found, {}, [](const SlowRow& row) {
          return std::pair(row.sample.time, row.sample.series);
        });
        for (const auto& [port, sample] : found) {
          for (const uint32_t cell : cells_of(port)) {
            visit(cell, columns_[sample.series.number()], sample);
          }
        }
      }
    }
  }
}

// `periods` has one for each series, which ends on whole buckets where its samples are gone.
void SlowReader::read_day(Time day, std::span<const Period> periods, Milliseconds step,
                          Time horizon, const SlowPartVisitor& visit) {
  const RowsVisitor add = [&](std::span<const SlowRow> rows) {
    for (const auto& [port, sample] : rows) {
      const size_t column = columns_[sample.series.number()];
      if (!periods[column].contains(sample.time)) continue;
      for (const uint32_t cell : cells_of(port)) {
        visit(cell, column, sample.time, SlowSummary::of(sample));
      }
    }
  };
  // Reads a bucket of a series, if the question allows it or nothing finer is left.
  const auto try_rollup = [&](const SlowGranularity* granularity, Time bucket, size_t column) {
    if (!granularity || !holds(periods[column], bucket, granularity->width)) return false;
    if (!is_in_one_step(bucket, granularity->width, step) &&
        resolution(series_[column], bucket, horizon) < granularity->width) {
      return false;
    }
    read_rollups(*granularity, bucket, column, visit);
    return true;
  };

  const Transaction reading(database_, Access::Read);
  std::vector<size_t> by_hour;
  for (size_t column = 0; column < series_.size(); ++column) {
    if (!try_rollup(&kSlowDays, day, column)) by_hour.push_back(column);
  }
  for (Time hour = day; hour < day + kSlowDay; hour += kSlowHour) {
    const auto overlaps = [&](Period period) {
      return period.since < hour + kSlowHour && hour < period.until;
    };
    if (std::ranges::none_of(periods, overlaps)) continue;
    SeriesSet by_sample;
    for (const size_t column : by_hour) {
      const SlowSeries series = series_[column];
      if (overlaps(periods[column]) && !try_rollup(hourly_granularity(series), hour, column)) {
        by_sample.set(series.number());
      }
    }
    for (const Blocks& some : blocks_) read_blocks(kSlowChunks, hour, some, by_sample, add);
    read_unpacked(hour, blocks_, add);
  }
}

Coverage SlowReader::parts(Period asked, Milliseconds step, const SlowPartVisitor& visit) {
  // The same edges as swept counters have, wherever that can be done.
  Coverage coverage{ReadPlan(database_, asked).period()};
  asked = coverage.period;
  if (asked.since >= asked.until) return coverage;
  const Time horizon = read_slow_horizon(database_, asked);
  std::vector<Period> periods;
  for (const SlowSeries series : series_) {
    const Milliseconds at_start = resolution(series, asked.since, horizon);
    const Milliseconds at_end = resolution(series, asked.until, horizon);
    const Period own{round_down(asked.since, std::max(at_start, Milliseconds(1))),
                     round_up(asked.until, std::max(at_end, Milliseconds(1)))};
    periods.push_back(own);
    coverage.period = {std::min(coverage.period.since, own.since),
                       std::max(coverage.period.until, own.until)};
    coverage.resolution = std::max(coverage.resolution, at_start);
  }
  const size_t skipped = observer_.skipped;
  for (auto day = next_day(coverage.period.since); day && *day < coverage.period.until;
       day = next_day(*day + kSlowDay)) {
    read_day(*day, periods, step, horizon, visit);
  }
  coverage.damaged_chunks = observer_.skipped - skipped;
  return coverage;
}

}  // namespace perfmgr::storage
