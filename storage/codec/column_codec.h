#pragma once

#include "storage/codec/column_model.h"

namespace perfmgr::storage {

// No column takes more, whether it is written here or read from a damaged chunk.
inline constexpr size_t kMaxColumnBytes = kMaxRows * 20 + 32;
static_assert(kMaxColumnBytes + 64 <= BlobReader::kOverrun);

// Finds a good model for a column, and writes the column with it.
class ColumnEncoder {
 public:
  ColumnEncoder(const Values& values, size_t rows, ColumnContext context);

  // Roughly.
  unsigned bits() const { return bits_; }
  void write(BitWriter& out) const;

 private:
  void consider(ColumnModel model);
  void keep_if_better(const ColumnModel& model, unsigned bits);

  const Values& values_;
  size_t rows_;
  ColumnContext context_;
  bool large_ = false;
  std::array<int16_t, kMaxRows> scales_;  // quarter_log2 of each, if large_
  // For the best model so far, and for the one being considered.
  std::array<Values, 2> misses_;
  size_t best_ = 0;
  size_t trial_ = 0;
  ColumnModel model_;
  unsigned bits_ = 0;  // none if all values are 0
};

// Returns false, leaving `values` alone, if they are all 0.
bool decode_column(BitReader& in, size_t rows, ColumnContext context, Values& values);

}  // namespace perfmgr::storage
