#pragma once

#include <cmath>

#include "storage/codec/bit_stream.h"
#include "storage/codec/series.h"

// How a chunk's column is predicted, and how its misses are coded. Values are taken as signed and
// all arithmetic wraps, so a prediction can be useless but never lossy.
namespace perfmgr::storage {

// The columns, decoded earlier, that a column leans on.
struct ColumnContext {
  const Values* base = nullptr;   // it is roughly proportional to this, or else near 0
  const Values* scale = nullptr;  // its misses grow with this; if null, with its previous value
};

// `Fixed` is two given ratios in version 1, and since then kManagementRatio.
enum class Prediction : uint8_t { Zero, Ratio, Fixed, LastRatio };

inline constexpr int64_t kManagementRatio = kManagementWords << 32;

struct ColumnModel {
  Prediction prediction = Prediction::Zero;
  // In units of 2^-32, for large and small bases. They differ only in version 1.
  std::array<int64_t, 2> ratios{};
  bool sparse = false;  // only the rows with a miss are listed
  bool scaled = false;  // the parameter k follows the scale
  int bias = 0;         // of k, in quarters
  size_t shape = 0;     // in kMissCodes
};

inline constexpr uint8_t kChunkVersion = 2;

inline constexpr uint64_t kSmallBase = 64;
// The bits that a ratio can have after its leading one. Version 1 always has 11.
inline constexpr std::array<unsigned, 4> kRatioBits{3, 7, 11, 15};
inline constexpr unsigned kBiasBits = 9;
inline constexpr int kLowestBias = -(1 << (kBiasBits - 1));

constexpr uint64_t magnitude(uint64_t value) { return int64_t(value) < 0 ? -value : value; }

// 4 log2 of the magnitude, with straight lines between the powers of two, and 0 for 0. It is read
// off a double's exponent and first two bits, which is quicker than counting zeros.
constexpr int quarter_log2(uint64_t value) {
  const auto bits = std::bit_cast<uint64_t>(double(int64_t(value)));
  return std::max(int(bits << 1 >> 51) - 4 * 1023, 0);
}

constexpr unsigned parameter(int quarters) { return std::clamp(quarters >> 2, 0, 63); }

constexpr unsigned gap_parameter(size_t rows, size_t misses) {
  return floor_log2((rows - misses) / misses);
}

// Goes through the rows, calling value_at(row, prediction), which returns the row's true value.
template <typename ValueAt>
void predict_rows(const ColumnModel& model, const Values& base, size_t rows, ValueAt value_at) {
  if (model.prediction == Prediction::Zero) {
    for (size_t row = 0; row < rows; ++row) value_at(row, 0);
  } else if (model.prediction == Prediction::LastRatio) {
    double last_value = 0;
    double last_base = 1;
    for (size_t row = 0; row < rows; ++row) {
      const auto this_base = double(int64_t(base[row]));
      const double guess = last_value * (this_base / last_base);
      const uint64_t value = value_at(row, std::abs(guess) < 0x1p62 ? int64_t(guess) : 0);
      if (base[row] == 0) continue;
      last_value = double(int64_t(value));
      last_base = this_base;
    }
  } else {
    const auto ratios = model.ratios;
    for (size_t row = 0; row < rows; ++row) {
      const int64_t ratio = ratios[magnitude(base[row]) < kSmallBase];
      value_at(row, uint64_t((__int128_t{int64_t(base[row])} * ratio + (1U << 31)) >> 32));
    }
  }
}

}  // namespace perfmgr::storage
