#pragma once

#include <deque>

#include "storage/codec/series.h"

// A frame is one sweep's stored samples. Until it is sealed, each block's share is a sheet.
namespace perfmgr::storage {

// By slot; null where the port has no sample.
Bytes encode_frame(std::span<const Sample* const> samples);

// Leaves the port alone.
void read_sample(SheetReader& frame, size_t slot, Sample& sample);

// A block's sheets from successive frames, read port by port.
class FrameStack {
 public:
  void clear();
  // Throws DamagedBlob, having added nothing.
  void add(ByteView blob);

  size_t rows() const { return rows_; }
  SheetReader& sheet(size_t row) { return sheets_[row]; }
  // Those with a sample in any row.
  const SlotSet& slots() const { return slots_; }
  // Of some sample in the row.
  uint64_t any_value(size_t row, size_t column);

  void read(size_t slot, CounterSet counters, Series& series);

 private:
  void gather(size_t column, size_t slot, Values& values);

  std::deque<SheetReader> sheets_;  // the first rows_ are in use
  size_t rows_ = 0;
  SlotSet slots_;
  SlotSet always_;
  CounterSet nonzero_;
  // By column, then row; looked up when first needed.
  std::array<std::vector<const SheetColumn*>, column::kTime + 1> columns_;
};

}  // namespace perfmgr::storage
