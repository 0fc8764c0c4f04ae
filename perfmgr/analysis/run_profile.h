#pragma once

#include <string>

#include "perfmgr/analysis/job_traffic.h"
#include "perfmgr/analysis/statistics.h"

namespace perfmgr::analysis {

// What a link did over a whole run.
struct LinkProfile {
  Mean utilisation;
  Mean stall;
  Mean errors;
  LinkRate slowest;
};

// One run as distributions, each over all of its ports and frames.
class RunProfile {
 public:
  RunProfile(const LinkGraph& graph, const JobShare& job, const JobTraffic& traffic);

  // The job and its traffic must have had the frame.
  void add(const Frame& frame);

  const LinkGraph& graph() const { return graph_; }
  bool in_reach(LinkId id) const { return traffic_.in_reach(id); }

  Distribution job_throughput;  // sent by all of its ports together
  Distribution port_throughput;
  Distribution adapter_stall;
  Distribution inbound_stall;
  Distribution fabric_stall;  // on the links between switches that it can use
  Distribution fabric_utilisation;
  std::vector<LinkProfile> links;  // by LinkId

 private:
  bool in_use(LinkId id, const Load& load);
  void add_port(const Frame& frame, LinkId out, Mean& total);

  const LinkGraph& graph_;
  const JobShare& job_;
  const JobTraffic& traffic_;
  std::vector<bool> used_;
};

struct Difference {
  LinkId link = 0;  // in the bad run
  LinkProfile good;
  LinkProfile bad;

  float weight() const;
  // "1xHDR, not 4xHDR; 12.3 k errors"
  std::string remark() const;
};

// Both give the links that the bad run can use, those that differ most first. This sets each
// beside itself in the good run.
std::vector<Difference> differences_in_time(const RunProfile& good, const RunProfile& bad);
// For runs at the same time: it sets each beside the good run's median link of the same kind.
std::vector<Difference> differences_in_place(const RunProfile& good, const RunProfile& bad);

}  // namespace perfmgr::analysis
