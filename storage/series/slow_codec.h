#pragma once

#include <functional>

#include "fabric/slow_series.h"
#include "storage/codec/blob.h"

// The blobs of slow series. docs/internals/format.md specifies them.
namespace perfmgr::storage {

struct SlowRow {
  PortId port = 0;
  SlowSample sample;

  bool operator==(const SlowRow&) const = default;
};

struct SlowRollupRow {
  PortId port = 0;
  SlowSummary summary;

  bool operator==(const SlowRollupRow&) const = default;
};

using SeriesSet = std::bitset<SlowSeries::kEnd>;

// No blob has more.
inline constexpr size_t kMostSlowRows = 1 << 18;

// By series, port and time: the order in which rows pack best.
void sort_for_packing(std::vector<SlowRow>& rows);

// The rows of a series must lie together.
Bytes encode_slow_samples(std::span<const SlowRow> rows);
Bytes encode_slow_rollup(SlowSeries series, std::span<const SlowRollupRow> rows);

// Keeps its buffers from one blob to the next. Throws DamagedBlob, and then adds no rows.
class SlowDecoder {
 public:
  // Adds those of the wanted series to `rows`.
  void samples(ByteView blob, const SeriesSet& wanted, std::vector<SlowRow>& rows);
  // The result lasts until the next call.
  std::span<const SlowRollupRow> rollup(ByteView blob, SlowSeries series);

 private:
  void add_samples(const SeriesSet& wanted, std::vector<SlowRow>& rows);
  ByteView next_column();

  BlobReader blob_;
  std::vector<ByteView> columns_;
  std::vector<SlowRollupRow> rollup_;
};

}  // namespace perfmgr::storage
