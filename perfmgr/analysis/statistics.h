#pragma once

#include <cstdint>
#include <vector>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

// A weighted mean of the values that are known.
class Mean {
 public:
  void add(float value, float weight) {
    if (!known(value)) return;
    total_ += double(value) * weight;
    weight_ += weight;
  }
  float value() const { return weight_ > 0 ? float(total_ / weight_) : kUnknown; }
  float total() const { return weight_ > 0 ? float(total_) : kUnknown; }
  float weight() const { return float(weight_); }

 private:
  // Floats would stop growing after some millions of values.
  double total_ = 0;
  double weight_ = 0;
};

// Of the values that are known; unknown if there are none.
float median(std::span<const float> values);

// Quantiles of any number of values that are not negative, to within 0.4%, in fixed memory.
class Distribution {
 public:
  // Unknown values are left out.
  void add(float value);

  uint64_t count() const { return count_; }
  // 0 gives the least value and 1 the greatest, both exactly. Unknown if there are none.
  float quantile(double fraction) const;

 private:
  std::vector<uint64_t> bins_ = std::vector<uint64_t>(size_t{1} << 15);
  uint64_t count_ = 0;
  float least_ = std::numeric_limits<float>::max();
  float greatest_ = 0;
};

}  // namespace perfmgr::analysis
