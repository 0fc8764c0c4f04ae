#include "perfmgr/analysis/statistics.h"

#include <algorithm>
#include <bit>

namespace perfmgr::analysis {
namespace {

// Positive floats sort as their bits do, so the exponent and seven more bits make a bin.
constexpr unsigned kDroppedBits = 16;

}  // namespace

float median(std::span<const float> values) {
  std::vector<float> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted), known);
  if (sorted.empty()) return kUnknown;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

void Distribution::add(float value) {
  if (!known(value)) return;
  value = std::abs(value);
  ++bins_[std::bit_cast<uint32_t>(value) >> kDroppedBits];
  ++count_;
  least_ = std::min(least_, value);
  greatest_ = std::max(greatest_, value);
}

float Distribution::quantile(double fraction) const {
  if (count_ == 0) return kUnknown;
  const auto rank = uint64_t(std::ceil(fraction * double(count_)));
  if (rank <= 1) return least_;
  if (rank >= count_) return greatest_;
  uint32_t bin = 0;
  for (uint64_t below = bins_[0]; below < rank;) below += bins_[++bin];
  if (bin == 0) return 0;
  const auto middle = std::bit_cast<float>(bin << kDroppedBits | 1U << (kDroppedBits - 1));
  return std::clamp(middle, least_, greatest_);
}

}  // namespace perfmgr::analysis
