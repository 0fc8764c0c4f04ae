#pragma once

#include "perfmgr/analysis/job_share.h"

namespace perfmgr::analysis {

// A part of a job's time. What costs it less is not why it was slow.
inline constexpr float kLeastLoss = 0.03F;

// What a job did in one step of time. Waiting is a part of that time.
struct JobStep {
  float seconds = 0;
  float throughput = kUnknown;
  Estimate waiting;
};

// What one cause cost a job, in seconds.
struct Cost {
  Estimate lost;
  float shown = 0;              // the part of the likely loss that falls in throughput bear out
  float waited = 0;             // at least, whether or not the job was the slower for it
  std::vector<Estimate> steps;  // the loss in each
};

// A job can lose this many times what it waited on its worst link: its transfers wait at different
// times.
inline constexpr float kLeverage = 1.5F;
// A slow host takes data into its buffers without a stall, so most of the wait can go uncounted.
inline constexpr float kHostLeverage = 10;

// A job loses the time for which it waits. Where the waiting comes or goes, the job's throughput
// gives a better measure, but a fall counts only up to `leverage` times the waiting.
Cost estimate_cost(std::span<const JobStep> steps, float leverage = kLeverage);

}  // namespace perfmgr::analysis
