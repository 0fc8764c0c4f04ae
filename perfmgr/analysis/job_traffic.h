#pragma once

#include "perfmgr/analysis/job_share.h"
#include "perfmgr/analysis/statistics.h"

namespace perfmgr::analysis {

// One of a job's adapter ports, over the job. Weights are seconds.
struct PortTraffic {
  LinkId link = 0;
  Mean sent;  // bytes a second
  Mean received;
  Mean stall_out;  // at the adapter
  Mean stall_in;   // at the switch's port to it
  Mean errors;
};

// What a job's own ports did, and how much of it was seen.
class JobTraffic {
 public:
  JobTraffic(const LinkGraph& graph, const JobShare& job);

  // The job must have been updated with the frame.
  void add(const Frame& frame);

  std::span<const PortTraffic> ports() const { return ports_; }
  std::span<const Period> frames() const { return frames_; }
  // For each frame, the bytes a second that the mean port sent and received.
  std::span<const float> throughput() const { return throughput_; }

  bool in_reach(LinkId id) const { return job_.in_reach(id); }
  // The seconds in which most of the job's ports were recorded.
  float seen_seconds() const { return seen_seconds_; }
  // The frames in which any of its ports was read, whether or not its counters worked.
  size_t sampled_frames() const { return sampled_frames_; }
  // Of the switch ports that the job can use, the part whose stall was known.
  float stall_visibility() const { return visibility_.value(); }
  // Whether none of its ports ever carried more than housekeeping, or stalled.
  bool idle() const { return idle_; }
  // Of the bytes on the uplinks of the job's leaf switches, the estimated part that was not its
  // own. Unknown if they were idle.
  float outside_share() const { return outside_.value(); }
  float uplink_stall() const { return uplink_stall_.value(); }

 private:
  void add_ports(const Frame& frame);
  void add_uplinks(const Frame& frame);

  const LinkGraph& graph_;
  const JobShare& job_;
  std::vector<LinkId> switch_links_;  // out of the job's leaf switches
  std::vector<PortTraffic> ports_;
  std::vector<Period> frames_;
  std::vector<float> throughput_;
  size_t sampled_frames_ = 0;
  float seen_seconds_ = 0;
  bool idle_ = true;
  Mean visibility_;
  Mean outside_;
  Mean uplink_stall_;
};

}  // namespace perfmgr::analysis
