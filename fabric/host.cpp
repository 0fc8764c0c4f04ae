#include "fabric/host.h"

namespace perfmgr {

std::string host_of(const Names& names, Guid adapter) {
  const auto found = names.find(adapter);
  const bool known = found != names.end() && !found->second.host.empty();
  return known ? found->second.host : name_of(names, adapter);
}

std::vector<Host> hosts(const Topology& topology, const Names& names) {
  std::vector<Host> all;
  std::unordered_map<std::string, size_t> positions;
  for (const Node& node : topology.nodes()) {
    if (!in_host(node.type)) continue;
    const auto named = names.find(node.guid);
    if (!node.present && named != names.end() && named->second.replaced_by) continue;
    const auto [entry, added] = positions.try_emplace(host_of(names, node.guid), all.size());
    if (added) all.push_back({.name = entry->first});
    Host& host = all[entry->second];
    host.adapters.push_back(&node);
    for (const Port& port : node.ports) {
      if (port.up() || port.far_end) host.rails.push_back({&node, &port});
    }
  }
  return all;
}

}  // namespace perfmgr
