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
  void find_scales();
  void consider(ColumnModel model);
  template <typename Parameter>
  void consider_shapes(ColumnModel model, unsigned header, Parameter parameter_of);
  void keep_if_better(const ColumnModel& model, unsigned bits);
  bool misses_persist() const;
  void write_sparse(BitWriter& out, unsigned k) const;

  const Values& values_;
  size_t rows_;
  ColumnContext context_;
  bool scale_varies_ = false;
  std::array<int, kMaxRows> scales_;  // quarter_log2 of each, if scale_varies_
  // For the best model so far, and for the one being considered.
  std::array<Values, 2> misses_;
  size_t best_ = 0;
  size_t trial_ = 0;
  ColumnModel model_;
  unsigned bits_ = 0;  // none if all values are 0
};

// Reads a section of a chunk of either version.
class ColumnReader : public BitReader {
 public:
  ColumnReader(ByteView section, uint8_t version) : BitReader(section), version_(version) {}

  // Returns false, leaving `values` alone, if they are all 0.
  bool column(size_t rows, ColumnContext context, Values& values);
  // A bit that version 1 does not have.
  bool new_flag() { return version_ > 1 && flag(); }

 private:
  int64_t ratio();
  void sparse_misses(size_t rows, unsigned k, Values& misses);
  template <typename Parameter>
  void dense(size_t rows, const ColumnModel& model, const Values& base, Values& values,
             Parameter parameter_of);

  uint8_t version_;
};

// The middle one of a few rows, spread over the column. Values are taken as signed.
template <typename ValueAt>
auto typical(size_t rows, ValueAt value_at) {
  std::array<decltype(value_at(0)), 15> picked;
  const size_t count = std::min(rows, picked.size());
  for (size_t i = 0, step = (rows << 16) / count; i < count; ++i)
    picked[i] = value_at(i * step >> 16);
  // Counting is quicker than sorting so few, since it has no branches to mispredict.
  auto middle = picked[0];
  size_t nearest = SIZE_MAX;
  for (size_t i = 0; i < count; ++i) {
    size_t below = 0;
    for (size_t other = 0; other < count; ++other) below += picked[other] < picked[i];
    if (count / 2 - below < nearest) {
      nearest = count / 2 - below;
      middle = picked[i];
    }
    if (nearest == 0) break;
  }
  return middle;
}

}  // namespace perfmgr::storage
