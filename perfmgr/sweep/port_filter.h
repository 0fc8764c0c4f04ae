#pragma once

#include <memory>
#include <unordered_set>

#include "fabric/sweep_record.h"

namespace perfmgr::sweep {

// Both ends of a link fall to the same shard.
bool is_in_shard(PortKey key, const Port& port, Shard shard);

// Which ports this daemon reads.
struct PortFilter {
  Shard shard;
  bool adapters = true;
  std::unordered_set<PortKey> excluded;  // port 0 is a whole node
  // If set, the fabric that `excluded` was worked out from. Newer nodes are not read yet.
  std::shared_ptr<const Topology> judged;

  bool covers(const Node& node, const Port& port) const;
};

}  // namespace perfmgr::sweep
