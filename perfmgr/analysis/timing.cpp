#include "perfmgr/analysis/timing.h"

#include <algorithm>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {
namespace {

constexpr long kWindow = 8;

struct Level {
  float mean = 0;
  float variance = 0;  // of the mean
  int count = 0;
};

Level level(std::span<const float> rates, long first, long past) {
  Level found;
  float squares = 0;
  for (long i = std::max(first, 0L); i < std::min(past, std::ssize(rates)); ++i) {
    const float rate = rates[size_t(i)];
    if (!known(rate)) continue;
    const float from_old_mean = rate - found.mean;
    found.mean += from_old_mean / float(++found.count);
    squares += from_old_mean * (rate - found.mean);
  }
  if (found.count > 1) found.variance = squares / float(found.count * (found.count - 1));
  return found;
}

}  // namespace

std::optional<Dip> find_dip(std::span<const float> rates, uint32_t first, uint32_t last) {
  // The frames at an edge are partly in and partly out.
  const long margin = last - first >= 2 ? 1 : 0;
  const long begin = long(first) + margin;
  const long end = long(last) + 1 - margin;
  const long before = long(first) - 1;
  const long after = long(last) + 2;
  const std::pair<Level, Level> edges[] = {
      {level(rates, begin, std::min(begin + kWindow, end)), level(rates, before - kWindow, before)},
      {level(rates, std::max(end - kWindow, begin), end), level(rates, after, after + kWindow)}};

  Dip dip{.weakest_edge = 1};
  float variance = 0;
  for (const auto& [inside, outside] : edges) {
    const float larger = std::max(inside.mean, outside.mean);
    if (inside.count < 1 || outside.count < 2 || larger <= 0) continue;
    const float depth = (outside.mean - inside.mean) / larger;
    dip.depth += depth;
    dip.weakest_edge = std::min(dip.weakest_edge, depth);
    variance += (inside.variance + outside.variance) / larger / larger;
    ++dip.edges;
  }
  if (dip.edges == 0) return {};
  dip.depth /= float(dip.edges);
  dip.noise = std::sqrt(variance) / float(dip.edges);
  return dip;
}

float median(std::span<const float> values) {
  std::vector<float> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted), known);
  if (sorted.empty()) return kUnknown;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

}  // namespace perfmgr::analysis
