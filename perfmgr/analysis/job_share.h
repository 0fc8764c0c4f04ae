#pragma once

#include "perfmgr/analysis/paths.h"

namespace perfmgr::analysis {

// An adapter port of a job, for the time that the job had its host.
struct JobPort {
  LinkId link = 0;  // out of the adapter
  Period held;
};

// A quantity that counters do not fix.
struct Estimate {
  float least = 0;
  float likely = 0;
  float most = 0;

  static Estimate exactly(float value) { return {value, value, value}; }
  Estimate operator*(float factor) const { return *this * exactly(factor); }
  Estimate operator*(Estimate other) const {
    return {least * other.least, likely * other.likely, most * other.most};
  }
  Estimate& operator+=(Estimate other) {
    return *this = {least + other.least, likely + other.likely, most + other.most};
  }
};

// By LinkId, the ports' own links and those on the paths between them.
std::vector<bool> links_between(const Paths& paths, std::span<const JobPort> ports);

// Estimates how much of each link's traffic is one job's.
//
// A job has room on a link only if it is routed there, and only for as much as the link carried at
// its quietest, in proportion to the job's traffic. What a link carries beyond that is put down to
// other hosts, as far as they sent enough. The rest is taken to mix evenly: on its way up by who
// sent it, and on its way down by who receives it. For the least, the other hosts are also given
// all that they can have sent over congested links.
class JobShare {
 public:
  JobShare(const LinkGraph& graph, std::vector<JobPort> ports);

  // Takes the links that the job is routed over from now on. It comes before the first frame.
  void route(std::vector<bool> links);
  void update(const Frame& frame);

  std::span<const JobPort> ports() const { return ports_; }
  // Whether the job has been routed over the link's cable, one way or the other.
  bool in_reach(LinkId id) const { return reach_[id]; }

  // These are about the latest frame.
  bool runs_on(LinkId from_adapter) const { return member_[from_adapter]; }
  Estimate of(LinkId id) const { return shares_[id]; }
  // The bytes a second that the job received beyond what it sent; negative if it sent more.
  float inflow() const { return received_ - sent_; }
  // The bytes a second that its mean port sent, of those that were in use.
  float port_rate() const { return port_rate_; }

 private:
  void update_ports(const Frame& frame);
  float room(LinkId id, float bytes) const;
  void mix(NodeId node, bool rising, const Frame& frame);

  const LinkGraph& graph_;
  std::vector<JobPort> ports_;
  std::vector<NodeId> above_;  // the switches over the job's hosts, the lowest first
  // These are by LinkId.
  std::vector<bool> member_;
  std::vector<bool> routed_;
  std::vector<bool> reach_;
  std::vector<float> quietest_;  // bytes for each byte of the job's
  std::vector<Estimate> shares_;
  float sent_ = 0;
  float received_ = 0;
  float port_rate_ = 0;
};

}  // namespace perfmgr::analysis
