#pragma once

#include <map>

#include "perfmgr/sim/fabric.h"
#include "storage/reader.h"

namespace perfmgr::test {

// The simulator's true totals at some moments, to hold a history against.
class Truth {
 public:
  struct Verdict {
    std::map<Milliseconds, size_t> periods;  // checked, by the resolution of their start
    size_t exact = 0;                        // sums
    size_t lower_bounds = 0;                 // flagged as such, and not above the truth
    size_t wrong = 0;
  };

  // Takes all its memory at once, so that it does not pass for a leak.
  Truth(const Topology& topology, size_t moments);

  // Between sweeps.
  void note(Time now, const sim::Fabric& fabric);

  // From each moment to the next and to the last, wherever the history can still tell them apart.
  Verdict judge(storage::Reader& reader) const;

 private:
  void judge(storage::Reader& reader, size_t from, size_t to, Verdict& verdict) const;

  std::vector<PortKey> ports_;
  std::vector<Time> times_;
  std::vector<std::vector<sim::Audit>> audits_;  // by moment, then port
};

}  // namespace perfmgr::test
