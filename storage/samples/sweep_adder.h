#pragma once

#include <memory>

#include "fabric/load.h"
#include "fabric/sweep_record.h"
#include "storage/fabric_sum.h"

namespace perfmgr::storage {

// Adds up the samples of a sweep. It keeps what it needs of the last topology that it saw.
class SweepAdder {
 public:
  // The record must have a sample.
  FabricSums add_up(const SweepRecord& record);

 private:
  struct Link {
    PortKey port;
    NodeType type = NodeType::Adapter;
    bool up = false;
    LinkScale scale;
  };

  Link look_up(PortKey port) const;
  void set_topology(std::shared_ptr<const Topology> topology);

  std::shared_ptr<const Topology> topology_;
  std::array<uint64_t, FabricSums().size()> hashes_of_up_ports_{};
  std::vector<Link> links_;  // parallel to the last sweep's samples, whose order seldom changes
};

}  // namespace perfmgr::storage
