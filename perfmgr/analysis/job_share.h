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

}  // namespace perfmgr::analysis
