#pragma once

#include "fabric/summary.h"
#include "storage/codec/series.h"

namespace perfmgr::storage {

// Where a block's port is counted.
struct Target {
  uint32_t slot;
  uint32_t cell;
};

// Summaries being added up, kept by column as rollups are, and only for some counters.
class SummaryGrid {
 public:
  explicit SummaryGrid(CounterSet counters = kSweptCounters, size_t cells = kBlockPorts);

  size_t bytes_per_cell() const { return fields_.size() * sizeof(uint64_t); }
  // Makes that many empty cells.
  void reset(size_t cells);

  // Rows from `begin` up to `end`, which all have these flags.
  void add(size_t cell, const Series& series, size_t begin, size_t end, const Flags& flags);
  // Each target's slot goes to its cell plus `offset`.
  void add(SheetReader& rollup, std::span<const Target> targets, size_t offset);
  void add_frame(SheetReader& frame, std::span<const Target> targets, size_t offset);
  // From a grid of one block with the same counters.
  void add(const SummaryGrid& other, std::span<const Target> targets);
  // Some of the cell's samples could not be read.
  void mark_incomplete(size_t cell);

  bool empty(size_t cell) const;
  // Leaves the other counters' sums and peaks alone.
  void copy_to(size_t first_cell, std::span<const uint32_t> positions,
               std::span<Summary> summaries) const;
  // Of a grid of one block with every counter.
  Bytes encode() const;

 private:
  uint64_t* field(size_t column) { return &values_[starts_[column]]; }
  const uint64_t* field(size_t column) const { return &values_[starts_[column]]; }

  static constexpr size_t kColumns = column::kFirstPeak + kPeakCounters.size();

  CounterSet counters_;
  std::vector<size_t> fields_;  // the columns in use
  std::array<size_t, kColumns> starts_{};
  std::vector<uint64_t> values_;
};

// Each slot of a block to the cell with its number.
std::span<const Target> same_slots();

}  // namespace perfmgr::storage
