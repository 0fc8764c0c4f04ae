#include "perfmgr/analysis/timing.h"

#include <algorithm>
#include <numeric>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {
namespace {

constexpr long kNear = 12;
// For rates that swing too much for the near frames to tell.
constexpr long kFar = 48;
// A job that computes and exchanges by turns makes frames swing, but the swings cancel out. So
// noise is judged from means of several frames, where there are enough.
constexpr size_t kBatch = 4;

struct Level {
  float mean = 0;
  float variance = 0;  // of the mean
  size_t count = 0;
};

Level level(std::span<const float> rates, long first, long past) {
  std::vector<float> values;
  for (long i = std::max(first, 0L); i < std::min(past, std::ssize(rates)); ++i) {
    if (known(rates[size_t(i)])) values.push_back(rates[size_t(i)]);
  }
  const auto mean_of = [](std::span<const float> some) {
    return std::accumulate(some.begin(), some.end(), 0.0F) / float(some.size());
  };
  if (values.empty()) return {};
  Level found{.mean = mean_of(values), .count = values.size()};
  const size_t batch = values.size() >= 3 * kBatch ? kBatch : 1;
  const size_t batches = values.size() - batch + 1;
  if (batches < 2) return found;
  for (size_t i = 0; i < batches; ++i) {
    const float difference = mean_of(std::span(values).subspan(i, batch)) - found.mean;
    found.variance += difference * difference;
  }
  found.variance *= float(batch) / float(batches) / float(values.size() - batch);
  return found;
}

std::optional<Dip> dip_within(std::span<const float> rates, uint32_t first, uint32_t last,
                              long window) {
  // The frames at an edge are partly in and partly out.
  const long margin = last - first >= 2 ? 1 : 0;
  const long begin = long(first) + margin;
  const long end = long(last) + 1 - margin;
  const long before = long(first) - 1;
  const long after = long(last) + 2;
  const std::pair<Level, Level> edges[] = {
      {level(rates, begin, std::min(begin + window, end)), level(rates, before - window, before)},
      {level(rates, std::max(end - window, begin), end), level(rates, after, after + window)}};

  Dip dip;
  float variance = 0;
  float weights = 0;
  for (const auto& [inside, outside] : edges) {
    const float larger = std::max(inside.mean, outside.mean);
    if (inside.count < 1 || outside.count < 2 || larger <= 0) continue;
    const float depth = (outside.mean - inside.mean) / larger;
    const auto weight = float(std::min(inside.count, outside.count));
    dip.depth += weight * depth;
    variance += weight * weight * (inside.variance + outside.variance) / larger / larger;
    weights += weight;
  }
  if (weights <= 0) return {};
  dip.depth /= weights;
  dip.noise = std::sqrt(variance) / weights;
  return dip;
}

}  // namespace

std::optional<Dip> find_dip(std::span<const float> rates, uint32_t first, uint32_t last) {
  const auto near = dip_within(rates, first, last, kNear);
  if (!near || near->clear() || !near->suggestive()) return near;
  const auto far = dip_within(rates, first, last, kFar);
  return far->clear() ? far : near;
}

}  // namespace perfmgr::analysis
