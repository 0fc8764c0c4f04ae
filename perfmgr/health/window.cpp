#include "perfmgr/health/window.h"

#include <algorithm>

namespace perfmgr::health {
namespace {

constexpr size_t kMostBuckets = 32;

uint64_t capped_sum(uint64_t a, uint64_t b) { return a + std::min(b, UINT64_MAX - a); }

// The samples' own durations are monotonic, so they bound it however the wall clock has stepped.
Bucket joined(const Bucket& older, const Bucket& newer) {
  return {newer.end, std::max(newer.end - older.start(), older.duration + newer.duration),
          capped_sum(older.count, newer.count), capped_sum(older.packets, newer.packets),
          older.lower_bound || newer.lower_bound};
}

// Joins the pair that is shortest for its age, which keeps recent buckets fine.
void merge_one_pair(std::vector<Bucket>& buckets) {
  const auto coarseness = [&](size_t i) {
    return seconds_in(joined(buckets[i], buckets[i + 1]).duration) /
           (1 + seconds_in(buckets.back().end - buckets[i].start()));
  };
  size_t best = 0;
  double least = coarseness(0);
  for (size_t i = 1; i + 1 < buckets.size(); ++i) {
    if (const double value = coarseness(i); value < least) least = value, best = i;
  }
  buckets[best] = joined(buckets[best], buckets[best + 1]);
  buckets.erase(buckets.begin() + ptrdiff_t(best) + 1);
}

}  // namespace

void add_bucket(std::vector<Bucket>& buckets, const Bucket& newest, Milliseconds window) {
  std::erase_if(buckets, [&](const Bucket& bucket) {
    return bucket.end > newest.end || newest.end - bucket.end >= window;
  });
  buckets.push_back(newest);
  if (buckets.size() > kMostBuckets) merge_one_pair(buckets);
}

std::optional<Bucket> breach(std::span<const Bucket> buckets, const Threshold& threshold,
                             double bits_per_second) {
  std::optional<Bucket> worst;
  double worst_excess = 0;
  Bucket stretch;
  for (size_t i = buckets.size(); i-- > 0;) {
    const bool newest = i + 1 == buckets.size();
    stretch = newest ? buckets[i] : joined(buckets[i], stretch);
    if (!newest && stretch.duration > threshold.window) break;
    // A sample longer than the window proves only that some window had its share.
    const double share = std::min(1.0, seconds_in(threshold.window) / seconds_in(stretch.duration));
    const double exposure =
        stretch.packets ? double(stretch.packets) : bits_per_second * seconds_in(stretch.duration);
    const double excess = double(stretch.count) - threshold.rate * exposure;
    if (double(stretch.count) * share >= double(threshold.count) && excess >= worst_excess) {
      worst = stretch;
      worst_excess = excess;
    }
  }
  return worst;
}

Milliseconds longest_window(const RuleSettings& rule) {
  return std::max(rule.warning.value_or(Threshold{}).window,
                  rule.critical.value_or(Threshold{}).window);
}

}  // namespace perfmgr::health
