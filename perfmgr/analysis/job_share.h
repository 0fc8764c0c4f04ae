#pragma once

#include "perfmgr/analysis/frame.h"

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
  // These three are about the latest frame.
  size_t running() const { return running_; }
  bool runs_on(LinkId from_adapter) const { return member_[from_adapter]; }
  float of(LinkId id) const;
  // The job's part of what enters a switch from below.
  float of_sources(NodeId node) const { return sources_[node]; }

 private:
  const LinkGraph& graph_;
  std::vector<JobPort> ports_;
  std::vector<bool> member_;
  std::vector<NodeId> above_;  // the switches over the job's hosts, the lowest first
  std::vector<float> sources_;
  std::vector<float> destinations_;
  size_t running_ = 0;
};

// The links that tree routing can use between the ports, one way or the other.
std::vector<bool> links_in_reach(const LinkGraph& graph, std::span<const JobPort> ports);

}  // namespace perfmgr::analysis
