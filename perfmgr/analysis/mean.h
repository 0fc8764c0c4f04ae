#pragma once

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

// A weighted mean of the values that are known.
class Mean {
 public:
  void add(float value, float weight) {
    if (!known(value)) return;
    total_ += value * weight;
    weight_ += weight;
  }
  float value() const { return weight_ > 0 ? total_ / weight_ : kUnknown; }
  float total() const { return weight_ > 0 ? total_ : kUnknown; }
  float weight() const { return weight_; }

 private:
  float total_ = 0;
  float weight_ = 0;
};

}  // namespace perfmgr::analysis
