#include "perfmgr/analysis/steps.h"

#include <algorithm>

#include "storage/granularity.h"

namespace perfmgr::analysis {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostLoads = 4'000'000;
// Decoding takes about a tenth of a microsecond a sample.
constexpr double kFewSamples = 5e5;

constexpr Milliseconds kSteps[] = {1s,   2s,    5s,    10s, 20s, 30s, 1min, 2min,
                                   5min, 10min, 30min, 1h,  2h,  6h,  24h};

double samples_in(size_t ports, Milliseconds length, Resolution resolution) {
  return double(ports) * double(length / resolution.interval);
}

// The more frames the rollups give, the fewer samples are worth decoding for finer ones.
double affordable_samples(Milliseconds length, Resolution resolution) {
  const auto rollups = length / rollup_step(resolution);
  return rollups >= 20 ? 3e6 : rollups >= 8 ? 7e6 : 25e6;
}

}  // namespace

bool worth_narrowing(size_t ports, Milliseconds length, Resolution resolution) {
  return samples_in(ports, length, resolution) > kFewSamples;
}

Milliseconds narrowing_step(Milliseconds length, Resolution resolution) {
  Milliseconds step = rollup_step(resolution);
  for (const storage::Granularity& rollup : storage::kGranularities) {
    if (8 * rollup.width <= length) step = std::max(step, rollup.width);
  }
  return step;
}

bool edges_are_costly(size_t ports_read, Milliseconds length, Milliseconds step,
                      Resolution resolution) {
  const Milliseconds rollup = rollup_step(resolution);
  return step >= rollup && length >= 16 * rollup &&
         samples_in(ports_read, 2 * rollup, resolution) > kFewSamples;
}

size_t most_frames(size_t ports) {
  return std::clamp<size_t>(kMostLoads / std::max<size_t>(ports, 1), 64, 750);
}

Milliseconds rollup_step(Resolution resolution) {
  return std::max(storage::finest_rollup(resolution.interval), resolution.finest);
}

Milliseconds choose_step(size_t ports, size_t ports_read, Milliseconds length,
                         Resolution resolution) {
  const Milliseconds interval = resolution.interval;
  const double affordable = affordable_samples(length, resolution);
  const bool can_decode =
      resolution.finest <= interval && samples_in(ports_read, length, resolution) <= affordable;
  const auto fits = [&](Milliseconds step) {
    // Steps that hold one sample and two by turns would look like gaps.
    const bool even = step % interval == 0ms || step > 3 * interval;
    const bool cheap = can_decode || step % rollup_step(resolution) == 0ms;
    return even && cheap && size_t(length / step) <= most_frames(ports);
  };
  if (fits(interval)) return interval;
  const auto* found = std::ranges::find_if(kSteps, fits);
  if (found != std::end(kSteps)) return *found;
  return 24h * (length / 24h / long(most_frames(ports)) + 1);
}

Milliseconds episode_step(size_t ports_read, Milliseconds length, Resolution resolution) {
  const auto fits = [&](Milliseconds step) {
    const auto frames = double(length / step);
    return frames <= 750 && frames * double(ports_read) <= kLoadsOfAnEpisode;
  };
  if (resolution.finest <= resolution.interval && fits(resolution.interval)) {
    return resolution.interval;
  }
  for (const storage::Granularity& rollup : storage::kGranularities) {
    if (rollup.width >= rollup_step(resolution) && fits(rollup.width)) return rollup.width;
  }
  return storage::kGranularities.back().width;
}

Period outwards(Period period, Milliseconds step) {
  return {storage::round_down(period.since, step), storage::round_up(period.until, step)};
}

Period inwards(Period period, Milliseconds step) {
  return {storage::round_up(period.since, step), storage::round_down(period.until, step)};
}

std::vector<SteppedPeriod> interleave(Period period, Milliseconds coarse, std::span<const Time> hot,
                                      Milliseconds fine) {
  std::vector<SteppedPeriod> stretches;
  Time reached = period.since;
  const auto extend = [&](Time until, Milliseconds step) {
    until = std::min(until, period.until);
    if (until <= reached) return;
    if (stretches.empty() || stretches.back().step != step) {
      stretches.push_back({{reached, reached}, step});
    }
    stretches.back().period.until = reached = until;
  };
  for (const Time start : hot) {
    extend(start, coarse);
    extend(start + coarse, fine);
  }
  extend(period.until, coarse);
  return stretches;
}

}  // namespace perfmgr::analysis
