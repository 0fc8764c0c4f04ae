#include "perfmgr/sweep/port_filter.h"

#include <algorithm>

namespace perfmgr::sweep {

// This goes by the lower key, not by which end owns the link: daemons of different releases must
// agree on it.
bool is_in_shard(PortKey key, const Port& port, Shard shard) {
  const PortKey link = std::min(key, port.far_end.value_or(key));
  return stable_hash(link) % shard.count + 1 == shard.number;
}

bool PortFilter::covers(const Node& node, const Port& port) const {
  if (!adapters && !node.is_switch()) return false;
  if (judged && !judged->node(node.guid)) return false;
  const PortKey key{node.guid, port.number};
  if (!excluded.empty() && (excluded.contains(key) || excluded.contains({node.guid, 0}))) {
    return false;
  }
  return is_in_shard(key, port, shard);
}

}  // namespace perfmgr::sweep
