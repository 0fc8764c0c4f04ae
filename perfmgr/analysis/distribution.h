#pragma once

#include <cstdint>
#include <vector>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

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
