#pragma once

#include "perfmgr/analysis/job_traffic.h"
#include "perfmgr/analysis/wording.h"

// A job's ports beside one another.
namespace perfmgr::analysis {

// The adapter ports that have the same place in each host.
struct Rail {
  std::string name;  // "mlx5_0:1"
  std::vector<const PortTraffic*> ports;
  // The medians of its ports.
  float sent = kUnknown;
  float received = kUnknown;
  float stall_in = kUnknown;
  std::string remark;  // empty unless it stands out
};

struct Outlier {
  const PortTraffic* port;
  std::string remark;
  float weight = 0;
};

std::vector<Rail> find_rails(const Wording& wording, std::span<const PortTraffic> ports);

// The ports that differ from the rest of their rail, the most different first.
std::vector<Outlier> find_outliers(const LinkGraph& graph, std::span<const Rail> rails);

}  // namespace perfmgr::analysis
