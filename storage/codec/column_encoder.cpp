#include <climits>

#include "storage/codec/column_codec.h"

namespace perfmgr::storage {
namespace {

// Values below this are counts of rare things, on which only the plainest models pay.
constexpr uint64_t kLarge = 32;
// Smaller scales say little about the size of a miss.
constexpr int kTellingScale = quarter_log2(32);
// The best Rice parameter lies this many quarters above the mean logarithm of the misses.
constexpr int kRiceOffset = 3;
constexpr unsigned kRatioLength = 1 + 6 + kRatioBits;

// The nearest that can be written.
int64_t to_ratio(double ratio) {
  const double size = std::min(std::abs(ratio) * 0x1p32, 0x1p62);
  const uint64_t exact = std::max<int64_t>(int64_t(size), 1 << kRatioBits);
  const unsigned dropped = floor_log2(exact) - kRatioBits;
  const auto rounded = int64_t((exact + (uint64_t{1} << dropped >> 1)) >> dropped << dropped);
  return ratio < 0 ? -rounded : rounded;
}

void write_ratio(BitWriter& out, int64_t ratio) {
  const uint64_t size = magnitude(ratio);
  const unsigned dropped = floor_log2(size) - kRatioBits;
  out.flag(ratio < 0);
  out.bits(dropped, 6);
  out.bits(low_bits(size >> dropped, kRatioBits), kRatioBits);
}

// By least squares.
ColumnModel fit_ratios(const Values& values, const Values& base, size_t rows) {
  double products = 0, squares = 0, small_products = 0, small_squares = 0;
  for (size_t row = 0; row < rows; ++row) {
    const auto x = double(int64_t(base[row]));
    const auto y = double(int64_t(values[row]));
    products += x * y;
    squares += x * x;
    if (magnitude(base[row]) >= kSmallBase) continue;
    small_products += x * y;
    small_squares += x * x;
  }
  const double ratio = products / std::max(squares, 1.0);
  const double small_ratio = small_squares > 0 ? small_products / small_squares : ratio;
  const bool two = std::abs(small_ratio - ratio) > std::abs(ratio) / 8;
  return {two ? Prediction::TwoRatios : Prediction::Ratio,
          {to_ratio(ratio), to_ratio(two ? small_ratio : ratio)}};
}

unsigned ratio_count(Prediction prediction) {
  return prediction == Prediction::TwoRatios ? 2 : prediction == Prediction::Ratio;
}

int rounded_mean(int sum, size_t count) {
  return int(std::floor(double(sum) / double(count) + 0.5));
}

}  // namespace

ColumnEncoder::ColumnEncoder(const Values& values, size_t rows, ColumnContext context)
    : values_(values), rows_(rows), context_(context) {
  size_t nonzero = 0;
  uint64_t all_bits = 0;
  for (size_t row = 0; row < rows; ++row) {
    nonzero += values[row] != 0;
    all_bits |= zigzag(values[row]);
  }
  if (nonzero == 0) return;
  bits_ = UINT_MAX;
  large_ = all_bits >= 2 * kLarge;
  for (size_t row = 0; large_ && row < rows; ++row) {
    const uint64_t scale = context.scale ? (*context.scale)[row] : row ? values[row - 1] : 0;
    scales_[row] = int16_t(quarter_log2(scale));
  }
  const bool mostly_zero = nonzero * 3 <= rows * 2;
  if (mostly_zero || rows < 4) consider({});
  if (nonzero * 8 <= rows || (mostly_zero && !large_)) return;
  consider(fit_ratios(values, *context.base, rows));
  // Small misses leave too little to gain.
  if (large_ && bits_ > rows * 4) consider({Prediction::LastRatio});
}

void ColumnEncoder::consider(ColumnModel model) {
  trial_ = best_ ^ 1;
  Values& misses = misses_[trial_];
  const size_t rows = rows_;
  size_t count = 0;
  int logs = 0;
  std::array<int16_t, kMaxRows> sizes;
  predict_rows(model, *context_.base, rows, [&](size_t row, uint64_t prediction) {
    const uint64_t value = values_[row];
    const uint64_t miss = misses[row] = zigzag(value - prediction);
    count += miss != 0;
    logs += sizes[row] = int16_t(quarter_log2(miss));
    return value;
  });

  const unsigned header = ratio_count(model.prediction) * kRatioLength + 5;
  model.sparse = count * 3 < rows;
  const size_t coded = model.sparse ? std::max<size_t>(count, 1) : rows;
  const unsigned k = rice_parameter(rounded_mean(logs, coded) + (model.sparse ? -1 : kRiceOffset));
  model.bias = int(4 * k);
  unsigned bits = header;
  if (model.sparse) {
    for (size_t row = 0; row < rows; ++row)
      bits += misses[row] ? rice_length(misses[row] - 1, k) : 0;
    return keep_if_better(model, bits + unsigned(count) * (gap_parameter(rows + 1, coded) + 2));
  }
  for (size_t row = 0; row < rows; ++row) bits += rice_length(misses[row], k);
  keep_if_better(model, bits);
  if (!large_) return;

  int excess = 0;
  size_t telling = 0;
  for (size_t row = 0; row < rows; ++row) {
    const bool tells = scales_[row] >= kTellingScale;
    telling += tells;
    excess += tells * (sizes[row] - scales_[row]);
  }
  if (telling == 0) return;
  model.scaled = true;
  model.bias = std::min(rounded_mean(excess, telling) + kRiceOffset, -kLowestBias - 1);
  bits = header + kBiasBits;
  for (size_t row = 0; row < rows; ++row) {
    bits += rice_length(misses[row], rice_parameter(scales_[row] + model.bias));
  }
  keep_if_better(model, bits);
}

void ColumnEncoder::keep_if_better(const ColumnModel& model, unsigned bits) {
  if (bits >= bits_) return;
  bits_ = bits;
  model_ = model;
  best_ = trial_;
}

void ColumnEncoder::write(BitWriter& out) const {
  if (!out.flag(bits_ != 0)) return;
  out.bits(static_cast<uint64_t>(model_.prediction), 2);
  for (size_t i = 0; i < ratio_count(model_.prediction); ++i) write_ratio(out, model_.ratios[i]);
  const std::span misses(misses_[best_].data(), rows_);
  const int bias = model_.bias;
  const unsigned k = rice_parameter(bias);
  BitWriter local = out;
  if (local.flag(model_.scaled)) {
    local.bits(bias - kLowestBias, kBiasBits);
    for (size_t row = 0; row < misses.size(); ++row) {
      local.rice(misses[row], rice_parameter(scales_[row] + bias));
    }
  } else if (local.gamma(k); local.flag(model_.sparse)) {
    const size_t count = misses.size() - std::ranges::count(misses, 0);
    local.gamma(count);
    for (size_t row = 0, next = 0; row < misses.size(); ++row) {
      if (misses[row] == 0) continue;
      local.rice(row - next, gap_parameter(misses.size(), count));
      local.rice(misses[row] - 1, k);
      next = row + 1;
    }
  } else {
    for (const uint64_t miss : misses) local.rice(miss, k);
  }
  out = local;
}

}  // namespace perfmgr::storage
