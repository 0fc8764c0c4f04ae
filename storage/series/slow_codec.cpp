#include "storage/series/slow_codec.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace perfmgr::storage {
namespace {

constexpr uint64_t kCleared = 1;
constexpr uint64_t kSaturated = 2;
constexpr uint64_t kKnown = 4;

// A column holds the misses of predictions. Two equal ones in a row are followed by how many more
// there are of them.
class ColumnWriter {
 public:
  void add(uint64_t value, uint64_t predicted) {
    const uint64_t miss = zigzag(value - predicted);
    if (miss != miss_) end_run();
    miss_ = miss;
    ++run_;
  }
  // Predicted by the value before it.
  void add(uint64_t value) { add(value, std::exchange(last_, value)); }

  Bytes finish() {
    end_run();
    return std::move(bytes_);
  }

 private:
  void end_run() {
    if (run_ >= 1) append_number(bytes_, miss_);
    if (run_ >= 2) {
      append_number(bytes_, miss_);
      append_number(bytes_, run_ - 2);
    }
    run_ = 0;
  }

  Bytes bytes_;
  uint64_t miss_ = 0;
  uint64_t run_ = 0;
  uint64_t last_ = 0;
};

class ColumnReader {
 public:
  ColumnReader() = default;
  explicit ColumnReader(ByteView bytes) : rest_(bytes) {}

  uint64_t next(uint64_t predicted) {
    if (repeats_ > 0) {
      --repeats_;
    } else {
      const uint64_t miss = take_number(rest_);
      const bool pair = may_pair_ && miss == miss_;
      if (pair) repeats_ = take_number(rest_);
      may_pair_ = !pair;
      miss_ = miss;
    }
    return predicted + unzigzag(miss_);
  }
  uint64_t next() { return last_ = next(last_); }

 private:
  ByteView rest_;
  uint64_t miss_ = 0;
  uint64_t repeats_ = 0;
  uint64_t last_ = 0;
  bool may_pair_ = false;
};

// Series that were read together share their ports, times and durations, which are written once.
class ColumnsBlob {
 public:
  void number(uint64_t value) { blob_.number(value); }
  void columns(std::span<ColumnWriter> columns) {
    for (ColumnWriter& column : columns) {
      Bytes bytes = column.finish();
      const auto same = std::ranges::find(written_, bytes);
      blob_.number(same == written_.end() ? 0 : same - written_.begin() + 1);
      if (same != written_.end()) continue;
      blob_.section(bytes);
      written_.push_back(std::move(bytes));
    }
  }
  Bytes finish() { return blob_.finish(); }

 private:
  BlobWriter blob_;
  std::vector<Bytes> written_;
};

uint64_t bits_of(Milliseconds duration) { return duration.count(); }
uint64_t bits_of(Time time) { return bits_of(time.time_since_epoch()); }
Milliseconds duration_of(uint64_t bits) { return Milliseconds(int64_t(bits)); }

// Predicts a row from the one before it in the same series.
class Predictor {
 public:
  uint64_t time(const SlowRow& row) const {
    if (row.port != last_.port) return first_time_;
    return bits_of(last_.sample.time) + bits_of(row.sample.duration);
  }
  // A counter keeps its rate.
  uint64_t value(const SlowRow& row) const {
    const uint64_t before = bits_of(last_.sample.duration);
    const uint64_t now = bits_of(row.sample.duration);
    if (before == now || before == 0 || last_.sample.value == 0) return last_.sample.value;
    return uint64_t(__uint128_t{last_.sample.value} * now / before);
  }
  void follow(const SlowRow& row) {
    if (row.port != last_.port) first_time_ = bits_of(row.sample.time);
    last_ = row;
  }

 private:
  SlowRow last_{.port = UINT32_MAX};
  uint64_t first_time_ = 0;  // of the last port
};

enum SampleColumn : size_t { kPort, kFlags, kDuration, kTime, kValue, kSampleColumns };
constexpr size_t kCounterColumns = 5;
constexpr size_t kGaugeColumns = 7;

}  // namespace

void sort_for_packing(std::vector<SlowRow>& rows) {
  std::ranges::stable_sort(rows, {}, [](const SlowRow& row) {
    return std::pair(uint64_t{row.sample.series.number()} << 32 | row.port,
                     row.sample.time.time_since_epoch().count());
  });
}

Bytes encode_slow_samples(std::span<const SlowRow> rows) {
  ColumnsBlob blob;
  while (!rows.empty()) {
    const SlowSeries series = rows.front().sample.series;
    std::array<ColumnWriter, kSampleColumns> columns;
    Predictor predict;
    size_t count = 0;
    for (; count < rows.size() && rows[count].sample.series == series; ++count) {
      const SlowRow& row = rows[count];
      columns[kPort].add(row.port);
      columns[kFlags].add(row.sample.cleared * kCleared | row.sample.saturated * kSaturated);
      columns[kDuration].add(bits_of(row.sample.duration));
      columns[kTime].add(bits_of(row.sample.time), predict.time(row));
      columns[kValue].add(row.sample.value, predict.value(row));
      predict.follow(row);
    }
    blob.number(series.number());
    blob.number(count);
    blob.columns(columns);
    rows = rows.subspan(count);
  }
  return blob.finish();
}

Bytes encode_slow_rollup(SlowSeries series, std::span<const SlowRollupRow> rows) {
  std::array<ColumnWriter, kGaugeColumns> columns;
  for (const auto& [port, each] : rows) {
    columns[0].add(port);
    if (series.is_gauge()) {
      columns[1].add(each.readings);
      columns[2].add(bits_of(each.last_time));
      columns[3].add(each.least);
      columns[4].add(each.greatest, each.least);
      columns[5].add(each.last, each.least);
      columns[6].add(uint64_t(each.sum), int64_t{each.least} * each.readings);
    } else {
      columns[1].add(each.cleared * kCleared | each.saturated * kSaturated | each.known * kKnown);
      columns[2].add(bits_of(each.covered));
      columns[3].add(uint64_t(each.sum));
      columns[4].add(uint64_t(each.sum >> 64));
    }
  }
  ColumnsBlob blob;
  blob.number(rows.size());
  blob.columns(std::span(columns).first(series.is_gauge() ? kGaugeColumns : kCounterColumns));
  return blob.finish();
}

ByteView SlowDecoder::next_column() {
  const size_t earlier = blob_.number(columns_.size());
  return earlier ? columns_[earlier - 1] : columns_.emplace_back(blob_.section());
}

void SlowDecoder::samples(ByteView blob, const SeriesSet& wanted, std::vector<SlowRow>& rows) {
  blob_.open(blob);
  columns_.clear();
  const size_t before = rows.size();
  try {
    add_samples(wanted, rows);
  } catch (const DamagedBlob&) {
    rows.resize(before);
    throw;
  }
}

void SlowDecoder::add_samples(const SeriesSet& wanted, std::vector<SlowRow>& rows) {
  for (size_t room = kMostSlowRows; !blob_.done();) {
    const auto series = SlowSeries::from_number(uint16_t(blob_.number(SlowSeries::kEnd - 1)));
    const size_t count = blob_.number(room);
    room -= count;
    std::array<ColumnReader, kSampleColumns> columns;
    for (ColumnReader& column : columns) column = ColumnReader(next_column());
    if (!wanted[series.number()]) continue;
    Predictor predict;
    for (size_t i = 0; i < count; ++i) {
      SlowRow row{PortId(columns[kPort].next()), {series}};
      const uint64_t flags = columns[kFlags].next();
      row.sample.cleared = flags & kCleared;
      row.sample.saturated = flags & kSaturated;
      row.sample.duration = duration_of(columns[kDuration].next());
      row.sample.time = Time(duration_of(columns[kTime].next(predict.time(row))));
      row.sample.value = columns[kValue].next(predict.value(row));
      predict.follow(row);
      rows.push_back(row);
    }
  }
}

std::span<const SlowRollupRow> SlowDecoder::rollup(ByteView blob, SlowSeries series) {
  blob_.open(blob);
  columns_.clear();
  rollup_.assign(blob_.number(kMostSlowRows), {});
  std::array<ColumnReader, kGaugeColumns> columns;
  for (size_t i = 0; i < (series.is_gauge() ? kGaugeColumns : kCounterColumns); ++i) {
    columns[i] = ColumnReader(next_column());
  }
  for (auto& [port, each] : rollup_) {
    port = PortId(columns[0].next());
    if (series.is_gauge()) {
      each.known = true;
      each.readings = uint32_t(columns[1].next());
      each.last_time = Time(duration_of(columns[2].next()));
      each.least = int32_t(columns[3].next());
      each.greatest = int32_t(columns[4].next(each.least));
      each.last = int32_t(columns[5].next(each.least));
      each.sum = int64_t(columns[6].next(int64_t{each.least} * each.readings));
    } else {
      const uint64_t flags = columns[1].next();
      each.cleared = flags & kCleared;
      each.saturated = flags & kSaturated;
      each.known = flags & kKnown;
      each.covered = duration_of(columns[2].next());
      each.sum = columns[3].next();
      each.sum += __int128_t{uint32_t(columns[4].next())} << 64;
    }
  }
  return rollup_;
}

}  // namespace perfmgr::storage
