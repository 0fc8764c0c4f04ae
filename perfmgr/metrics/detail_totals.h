#pragma once

#include <span>
#include <vector>

#include "fabric/sample.h"

namespace perfmgr::metrics {

// How much each of the counters that are read off the fast path has grown since the daemon started.
class DetailTotals {
 public:
  struct Entry {
    Counter counter{};
    PortKey port;
    bool stuck = false;
    uint64_t total = 0;
  };

  void add(std::span<const DetailSample> samples);

  // Those that have grown, by counter and then by port.
  std::span<const Entry> entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace perfmgr::metrics
