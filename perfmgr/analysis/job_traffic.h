#pragma once

#include "perfmgr/analysis/frame.h"
#include "perfmgr/analysis/statistics.h"

namespace perfmgr::analysis {

// An adapter port of a job, for the time that the job had its host.
struct JobPort {
  LinkId link = 0;  // out of the adapter
  Period held;
};

// Estimates how much of each link's traffic is one job's, taking traffic to mix evenly: on its way
// up by who sent it, and on its way down by who receives it.
class JobShare {
 public:
  JobShare(const LinkGraph& graph, std::vector<JobPort> ports);

  void update(const Frame& frame);

  std::span<const JobPort> ports() const { return ports_; }
  // These are about the latest frame.
  size_t running() const { return running_; }
  bool runs_on(LinkId from_adapter) const { return member_[from_adapter]; }
  float of(LinkId id) const;
  // The most that can be the job's.
  float at_most(LinkId id, const Frame& frame) const;
  // Whether the counts show that some of the job's traffic met a backlog on leaving a leaf switch.
  bool surely_held_at(NodeId leaf) const { return below_[leaf].surely_held; }

 private:
  // What a switch exchanges with what is below it, in bytes a second.
  struct Below {
    float in = 0;
    float own_in = 0;
    float out = 0;
    float own_out = 0;
    float most_own_in = 0;
    float most_own_out = 0;
    bool surely_held = false;
  };

  float most_bytes(LinkId id, const Frame& frame) const;
  bool meets_backlog(NodeId node, const Frame& frame) const;

  const LinkGraph& graph_;
  std::vector<JobPort> ports_;
  std::vector<bool> member_;
  std::vector<NodeId> above_;  // the switches over the job's hosts, the lowest first
  std::vector<Below> below_;
  size_t running_ = 0;
};

// The links that tree routing can use between the ports, one way or the other.
std::vector<bool> links_in_reach(const LinkGraph& graph, std::span<const JobPort> ports);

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
  std::vector<float> throughput_of(std::span<const LinkId> ports) const;

  // The bytes a second that the job received beyond what it sent, which came from outside it.
  float inflow(uint32_t first_frame, uint32_t last_frame) const;

  bool in_reach(LinkId id) const { return reach_[id]; }
  // The seconds in which most of the job's ports were recorded.
  float seen_seconds() const { return seen_seconds_; }
  // The frames in which any of its ports was read, whether or not its counters worked.
  size_t sampled_frames() const { return sampled_frames_; }
  // Of the switch ports that the job can use, the part whose stall was known.
  float stall_visibility() const { return visibility_.value(); }
  // Whether none of its ports ever carried more than housekeeping, or stalled.
  bool idle() const { return idle_; }
  // Of the bytes on the uplinks of the job's leaf switches, the estimated part that was not its
  // own.
  float outside_share() const { return outside_.value(); }
  float uplink_stall() const { return uplink_stall_.value(); }

 private:
  void add_ports(const Frame& frame);
  void add_uplinks(const Frame& frame);

  const LinkGraph& graph_;
  const JobShare& job_;
  std::vector<bool> reach_;
  std::vector<LinkId> switch_links_;  // out of the job's leaf switches, and in reach
  std::vector<PortTraffic> ports_;
  std::unordered_map<LinkId, size_t> positions_;
  std::vector<Period> frames_;
  std::vector<float> throughput_;
  std::vector<float> inflow_;
  std::vector<std::vector<float>> port_throughput_;  // by frame, then by port
  size_t sampled_frames_ = 0;
  float seen_seconds_ = 0;
  bool idle_ = true;
  Mean visibility_;
  Mean outside_;
  Mean uplink_stall_;
};

}  // namespace perfmgr::analysis
