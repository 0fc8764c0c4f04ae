#include <climits>

#include "storage/codec/column_codec.h"
#include "storage/codec/miss_code.h"

namespace perfmgr::storage {
namespace {

// Values below this are counts of rare things, on which only the plainest models pay.
constexpr uint64_t kLarge = 32;
// The codes suit a k that lies this many quarters from the mean logarithm of the misses.
constexpr int kOffset = -2;

// The nearest with that many bits after its leading one.
int64_t to_ratio(double ratio, unsigned length) {
  const double size = std::min(std::abs(ratio) * 0x1p32, 0x1p62);
  const uint64_t exact = std::max<int64_t>(int64_t(size), 1 << length);
  const unsigned dropped = floor_log2(exact) - length;
  const auto rounded = int64_t((exact + (uint64_t{1} << dropped >> 1)) >> dropped << dropped);
  return ratio < 0 ? -rounded : rounded;
}

// The shortest whose error has a square of at most `tolerance`.
int64_t shortest_ratio(double ratio, double tolerance) {
  int64_t rounded = 0;
  for (const unsigned length : kRatioBits) {
    rounded = to_ratio(ratio, length);
    const double error = double(rounded) * 0x1p-32 - ratio;
    if (error * error <= tolerance) break;
  }
  return rounded;
}

// Its place in kRatioBits.
unsigned precision_of(int64_t ratio) {
  const uint64_t size = magnitude(ratio);
  return (floor_log2(size) - std::countr_zero(size)) / 4;
}

void write_ratio(BitWriter& out, int64_t ratio) {
  const uint64_t size = magnitude(ratio);
  const unsigned length = kRatioBits[precision_of(ratio)];
  const unsigned dropped = floor_log2(size) - length;
  out.flag(ratio < 0);
  out.bits(dropped, 6);
  out.bits(precision_of(ratio), 2);
  out.bits(low_bits(size >> dropped, length), length);
}

ColumnModel with_ratio(int64_t ratio) {
  return {ratio == kManagementRatio ? Prediction::Fixed : Prediction::Ratio, {ratio, ratio}};
}

// By least squares, and no more exact than the misses make worth its bits.
ColumnModel fit_ratio(const Values& values, const Values& base, size_t rows) {
  double xy = 0, xx = 0, yy = 0;
  for (size_t row = 0; row < rows; ++row) {
    const auto x = double(int64_t(base[row]));
    const auto y = double(int64_t(values[row]));
    xy += x * y;
    xx += x * x;
    yy += y * y;
  }
  xx = std::max(xx, 1.0);
  const double ratio = xy / xx;
  const double variance = std::max(yy - ratio * xy, 0.0) / double(rows);
  return with_ratio(shortest_ratio(ratio, 6 * variance / xx));
}

// Unlike least squares, this is not pulled aside by the rows in which a burst starts or ends.
ColumnModel typical_ratio(const Values& values, const Values& base, size_t rows) {
  const double ratio = typical(rows, [&](size_t row) {
    return base[row] ? double(int64_t(values[row])) / double(int64_t(base[row])) : 0;
  });
  return with_ratio(to_ratio(ratio, kRatioBits[2]));
}

int rounded_mean(int sum, size_t count) {
  return int(std::floor(double(sum) / double(count) + 0.5));
}

// What a class costs in each shape, so that one addition serves them all.
using ShapeBits [[gnu::vector_size(2 * kShapes.size())]] = uint16_t;
constexpr auto kClassBits = [] {
  std::array<std::array<uint16_t, kShapes.size()>, kClasses> bits{};
  for (size_t each = 0; each < kClasses; ++each) {
    for (size_t shape = 0; shape < kShapes.size(); ++shape)
      bits[each][shape] = kMissCodes[shape].bits(each);
  }
  return bits;
}();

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
  const bool large = all_bits >= 2 * kLarge;
  if (large || !context.base) find_scales();
  const bool mostly_zero = nonzero * 3 <= rows * 2;
  if (mostly_zero || rows < 4 || !context.base) consider({});
  if (!context.base || nonzero * 8 <= rows || (mostly_zero && !large)) return;
  consider(fit_ratio(values, *context.base, rows));
  // Small misses leave too little to gain.
  if (!large || bits_ <= rows * 4) return;
  if (model_.shape >= kFirstLongTail) consider(typical_ratio(values, *context.base, rows));
  if (misses_persist()) consider({Prediction::LastRatio});
}

void ColumnEncoder::find_scales() {
  if (!context_.scale) return;
  const std::span scale(context_.scale->data(), rows_);
  const auto [least, most] = std::ranges::minmax(scale);
  scale_varies_ = most / 2 > least;
  if (scale_varies_) std::ranges::transform(scale, scales_.begin(), quarter_log2);
}

// Whether misses tend to keep their sign, so that the row before is the better guide.
bool ColumnEncoder::misses_persist() const {
  const Values& misses = misses_[best_];
  size_t changes = 0;
  for (size_t row = 1; row < rows_; ++row) changes += (misses[row] ^ misses[row - 1]) & 1;
  return changes * 7 < rows_ * 3;
}

void ColumnEncoder::consider(ColumnModel model) {
  trial_ = best_ ^ 1;
  Values& misses = misses_[trial_];
  const size_t rows = rows_;
  size_t count = 0;
  int logs = 0;
  predict_rows(model, context_.base ? *context_.base : kNoValues, rows,
               [&](size_t row, uint64_t prediction) {
                 const uint64_t value = values_[row];
                 const uint64_t miss = misses[row] = zigzag(value - prediction);
                 count += miss != 0;
                 logs += quarter_log2(miss);
                 return value;
               });

  unsigned header = 5;
  if (model.prediction == Prediction::Ratio)
    header += 9 + kRatioBits[precision_of(model.ratios[0])];
  model.sparse = count * 7 < rows * 3;
  if (model.sparse) {
    const size_t coded = std::max<size_t>(count, 1);
    const unsigned k = parameter(rounded_mean(logs, coded) - 1);
    model.bias = int(4 * k);
    unsigned bits = header + unsigned(count) * (gap_parameter(rows + 1, coded) + 2);
    for (size_t row = 0; count > 0 && row < rows; ++row)
      bits += misses[row] ? rice_length(misses[row] - 1, k) : 0;
    return keep_if_better(model, bits);
  }
  const unsigned k = parameter(rounded_mean(logs, rows) + kOffset);
  model.bias = int(4 * k);
  consider_shapes(model, header + 2 * floor_log2(k + 1), [k](size_t) { return k; });
  if (!scale_varies_) return;

  // A few packets say little about the size of a miss.
  const int telling_scale = context_.base ? quarter_log2(kLarge) : 0;
  int excess = 0;
  size_t telling = 0;
  for (size_t row = 0; row < rows; ++row) {
    const bool tells = scales_[row] >= telling_scale;
    telling += tells;
    excess += tells * (quarter_log2(misses[row]) - scales_[row]);
  }
  if (telling == 0) return;
  model.scaled = true;
  model.bias = std::clamp(rounded_mean(excess, telling) + kOffset, kLowestBias, -kLowestBias - 1);
  consider_shapes(model, header + kBiasBits,
                  [&, bias = model.bias](size_t row) { return parameter(scales_[row] + bias); });
}

template <typename Parameter>
void ColumnEncoder::consider_shapes(ColumnModel model, unsigned header, Parameter parameter_of) {
  const Values& misses = misses_[trial_];
  ShapeBits sums{};
  unsigned bits = header + kShapeBits;
  for (size_t row = 0; row < rows_; ++row) {
    const unsigned k = parameter_of(row);
    sums += std::bit_cast<ShapeBits>(kClassBits[MissCode::class_of(misses[row], k)]);
    bits += k;
  }
  const auto totals = std::bit_cast<std::array<uint16_t, kShapes.size()>>(sums);
  model.shape = std::ranges::min_element(totals) - totals.begin();
  keep_if_better(model, bits + totals[model.shape]);
}

void ColumnEncoder::keep_if_better(const ColumnModel& model, unsigned bits) {
  if (bits >= bits_) return;
  bits_ = bits;
  model_ = model;
  best_ = trial_;
}

void ColumnEncoder::write_sparse(BitWriter& out, unsigned k) const {
  const Values& misses = misses_[best_];
  std::array<uint8_t, kMaxRows> listed;
  size_t count = 0;
  for (size_t row = 0; row < rows_; ++row) {
    listed[count] = uint8_t(row);
    count += misses[row] != 0;
  }
  const std::span rows(listed.data(), count);
  out.gamma(count);
  if (count == 0) return;
  const bool ones =
      out.flag(std::ranges::all_of(rows, [&](size_t row) { return misses[row] == zigzag(1); }));
  const unsigned gap_k = gap_parameter(rows_, count);
  size_t next = 0;
  for (const size_t row : rows) {
    out.rice(row - next, gap_k);
    if (!ones) out.rice(misses[row] - 1, k);
    next = row + 1;
  }
}

void ColumnEncoder::write(BitWriter& out) const {
  if (!out.flag(bits_ != 0)) return;
  out.bits(static_cast<uint64_t>(model_.prediction), 2);
  if (model_.prediction == Prediction::Ratio) write_ratio(out, model_.ratios[0]);
  const int bias = model_.bias;
  const unsigned k = parameter(bias);
  if (out.flag(model_.scaled)) {
    out.bits(bias - kLowestBias, kBiasBits);
  } else if (out.gamma(k); out.flag(model_.sparse)) {
    return write_sparse(out, k);
  }
  out.bits(model_.shape, kShapeBits);
  const std::span misses(misses_[best_].data(), rows_);
  const MissCode& code = kMissCodes[model_.shape];
  BitWriter local = out;
  if (model_.scaled) {
    for (size_t row = 0; row < misses.size(); ++row)
      code.write(local, misses[row], parameter(scales_[row] + bias));
  } else {
    for (const uint64_t miss : misses) code.write(local, miss, k);
  }
  out = local;
}

}  // namespace perfmgr::storage
