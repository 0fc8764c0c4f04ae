#pragma once

#include <map>
#include <unordered_map>

#include "fabric/sweep_record.h"

namespace perfmgr::health {

// The sweeps that were judged but could not be stored. A record starts from the last one that was
// stored, so it repeats them, and the rules must not count anything twice.
class UnstoredSweeps {
 public:
  void add(const SweepRecord& record);

  // The record without the growth and the events that those sweeps already had.
  SweepRecord without_repeats(const SweepRecord& record) const;
  const std::shared_ptr<const Topology>& topology() const { return topology_; }

 private:
  std::unordered_map<PortKey, Sample> samples_;
  std::map<std::pair<PortKey, Counter>, DetailSample> details_;
  std::map<std::pair<PortKey, uint16_t>, Time> read_;  // each source's last slow reading
  std::shared_ptr<const Topology> topology_;
};

}  // namespace perfmgr::health
