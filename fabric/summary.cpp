#include "fabric/summary.h"

#include <algorithm>

namespace perfmgr {

std::optional<double> Summary::mean_rate(Counter counter) const {
  if (!known.has(counter) || covered.count() <= 0) return {};
  return double(sums[counter]) / seconds_in(covered);
}

std::optional<double> Summary::peak_rate(Counter counter) const {
  const auto* found = std::ranges::find(kPeakCounters, counter);
  if (found == kPeakCounters.end() || !known.has(counter)) return {};
  return peaks[found - kPeakCounters.begin()];
}

void Summary::add(const Sample& sample) {
  covered += sample.duration;
  known |= sample.known;
  unknown |= kSweptCounters - sample.known;
  cleared |= sample.cleared;
  saturated |= sample.saturated;
  gap |= sample.gap;
  const double per_second = 1 / seconds_in(sample.duration);
  for (size_t i = 0; i < peaks.size(); ++i) {
    peaks[i] = std::max(peaks[i], float(double(sample.deltas[kPeakCounters[i]]) * per_second));
  }
  for (size_t i = 0; i < kSweptCount; ++i) sums.values[i] += sample.deltas.values[i];
}

void Summary::add(const Summary& other) {
  covered += other.covered;
  known |= other.known;
  unknown |= other.unknown;
  cleared |= other.cleared;
  saturated |= other.saturated;
  gap |= other.gap;
  for (size_t i = 0; i < peaks.size(); ++i) peaks[i] = std::max(peaks[i], other.peaks[i]);
  for (size_t i = 0; i < kSweptCount; ++i) sums.values[i] += other.sums.values[i];
}

}  // namespace perfmgr
