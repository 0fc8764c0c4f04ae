#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "fabric/topology.h"

namespace perfmgr::history {

// Which ports, over what time, and how finely.
struct Question {
  Period period;
  std::vector<std::string> selectors;  // none for the whole fabric
  bool skip_unknown = false;           // a name that the fabric lacks is noted, and is no error
  std::optional<NodeType> type;        // keeps only the ports of such nodes
  std::optional<unsigned> tier;        // likewise; 1 is the leaves
  bool uplinks = false;              // keeps only the ports that lead to a switch of a higher tier
  bool both_ends = false;            // those two keep the far ends of such ports as well
  std::optional<Milliseconds> step;  // none for a round one that gives about `points` steps
  std::optional<uint64_t> points;
};

}  // namespace perfmgr::history
