#pragma once

#include <span>
#include <vector>

#include "perfmgr/health/settings.h"

namespace perfmgr::health {

// What a counter grew by in one or more samples. Samples without growth leave no bucket.
struct Bucket {
  Time end;
  Milliseconds duration{};
  uint64_t count = 0;
  uint64_t packets = 0;      // for discards: how many there were to send in those samples
  bool lower_bound = false;  // the counter was cleared, or reached its ceiling

  Time start() const { return end - duration; }
  bool operator==(const Bucket&) const = default;
};

// Adds the newest bucket and drops those that ended over `window` ago. Old buckets are merged, so
// that there are never more than a few dozen.
void add_bucket(std::vector<Bucket>& buckets, const Bucket& newest, Milliseconds window);

// Of the stretches that end with the newest bucket and reach the threshold, the one furthest above
// it, as one bucket. Its rate is per packet if the buckets have packets, and else per bit.
std::optional<Bucket> breach(std::span<const Bucket> buckets, const Threshold& threshold,
                             double bits_per_second = 0);

// The longer window of the rule's two thresholds.
Milliseconds longest_window(const RuleSettings& rule);

}  // namespace perfmgr::health
