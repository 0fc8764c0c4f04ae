#pragma once

#include "storage/series/slow_tables.h"
#include "storage/slow_query.h"
#include "storage/tables/port_directory.h"

namespace perfmgr::storage {

// Answers for some ports and series from wherever their samples lie. See Reader for the contracts.
class SlowReader {
 public:
  // Visitors are given the cells of `ports` as positions.
  SlowReader(Database& database, ReadObserver& observer, const PortChoice& ports,
             std::vector<SlowSeries> series);

  void samples(Period period, const SlowSampleVisitor& visit);
  Coverage parts(Period period, Milliseconds step, const SlowPartVisitor& visit);

  // For a caller that pulls. The start of the first hour that may have samples, from the one that
  // holds `from`; and of the first day that may have samples or rollups.
  std::optional<Time> next_hour(Time from);
  std::optional<Time> next_day(Time from);

 private:
  // The blocks from `first` up to `end`.
  struct Blocks {
    BlockId first;
    BlockId end;
  };
  using RowsVisitor = std::function<void(std::span<const SlowRow>)>;

  std::span<const uint32_t> cells_of(PortId port) const;
  std::optional<int64_t> next_id(std::string_view table, int64_t from);
  void read_rows(std::string_view table, int64_t first, int64_t end, const SeriesSet& series,
                 const RowsVisitor& visit);
  void read_blocks(std::string_view table, Time hour, Blocks blocks, const SeriesSet& series,
                   const RowsVisitor& visit);
  void read_unpacked(Time hour, std::span<const Blocks> blocks, const RowsVisitor& visit);
  void read_rollups(const SlowGranularity& granularity, Time bucket, size_t column,
                    const SlowPartVisitor& visit);
  void read_day(Time day, std::span<const Period> periods, Milliseconds step, Time horizon,
                const SlowPartVisitor& visit);

  Database& database_;
  ReadObserver& observer_;
  std::vector<SlowSeries> series_;
  SeriesSet wanted_;
  std::array<uint16_t, SlowSeries::kEnd> columns_{};  // by the number of a series
  std::vector<Blocks> blocks_;                        // those with a wanted port
  // The cells of port n are those of `cells_` from first_cells_[n] up to first_cells_[n + 1].
  std::vector<uint32_t> cells_;
  std::vector<uint32_t> first_cells_;
  SlowDecoder decoder_;
  std::vector<SlowRow> rows_;
};

}  // namespace perfmgr::storage
