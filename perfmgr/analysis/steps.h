#pragma once

#include <span>
#include <vector>

#include "base/time.h"

// How finely a period can be examined in a bounded time and memory.
namespace perfmgr::analysis {

struct Resolution {
  Milliseconds interval;  // between sweeps
  Milliseconds finest;    // that retention has left of the period
};

// The finest step that keeps both the frames and the samples to decode within bounds.
Milliseconds choose_step(size_t ports, size_t ports_read, Milliseconds length,
                         Resolution resolution);

// The step for reading one episode by itself. There are few to choose from, so that a small change
// in its length seldom changes the step.
inline constexpr double kLoadsOfAnEpisode = 8e5;
Milliseconds episode_step(size_t ports_read, Milliseconds length, Resolution resolution);

// To whole steps.
Period outwards(Period period, Milliseconds step);
Period inwards(Period period, Milliseconds step);

// Whether there are so many samples that it pays to find out first which ports matter.
bool worth_narrowing(size_t ports, Milliseconds length, Resolution resolution);
// What the period of TroubledLinks is rounded outwards to, so that it reads few rollups and no
// samples.
Milliseconds narrowing_step(Milliseconds length, Resolution resolution);

// Whether the parts of rollups at a period's edges, which take samples, cost more than they add.
bool edges_are_costly(size_t ports_read, Milliseconds length, Milliseconds step,
                      Resolution resolution);

// The finest step that rollups serve.
Milliseconds rollup_step(Resolution resolution);

size_t most_frames(size_t ports);

struct SteppedPeriod {
  Period period;
  Milliseconds step;

  bool operator==(const SteppedPeriod&) const = default;
};

// Covers the period in steps of `coarse`, but for the steps that start at `hot`, which are sorted.
std::vector<SteppedPeriod> interleave(Period period, Milliseconds coarse, std::span<const Time> hot,
                                      Milliseconds fine);

}  // namespace perfmgr::analysis
