#pragma once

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

}  // namespace perfmgr::analysis
