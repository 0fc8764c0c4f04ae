#include "perfmgr/analysis/statistics.h"

#include <algorithm>

namespace perfmgr::analysis {

float median(std::span<const float> values) {
  std::vector<float> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted), known);
  if (sorted.empty()) return kUnknown;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

}  // namespace perfmgr::analysis
