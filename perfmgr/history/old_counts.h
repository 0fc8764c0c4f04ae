#pragma once

#include <span>
#include <vector>

#include "fabric/counters.h"
#include "fabric/identity.h"
#include "perfmgr/history/source.h"

namespace perfmgr::history {

// What a counter held when it was first read. Nothing says since when.
struct OldCount {
  size_t position = 0;  // among the ports asked about
  Counter counter{};
  uint64_t count = 0;
  bool at_ceiling = false;
};

// Those above 0, in the order of the ports. For a history that has lost nothing to its retention,
// as an imported one has not.
std::vector<OldCount> old_counts(Source& source, std::span<const PortKey> ports,
                                 CounterSet counters);

}  // namespace perfmgr::history
