#include "perfmgr/history/neighbours.h"

#include <algorithm>
#include <set>

#include "storage/reader.h"

namespace perfmgr::history {

Topology with_neighbours(Source& source, const Selected& selected, Time at) {
  // Beyond this, one pass over the tables is quicker than a query for each node.
  constexpr size_t kMostReadSingly = 1000;
  const std::vector<Guid> nodes = nodes_of(selected.ports);
  if (nodes.size() > kMostReadSingly) return source.reader().topology(at);
  std::set<Guid> all(nodes.begin(), nodes.end());
  const Topology alone = source.reader().topology(at, nodes);
  for (const Node& node : alone.nodes()) {
    for (const Port& port : node.ports) {
      if (port.far_end) all.insert(port.far_end->node);
    }
  }
  return source.reader().topology(at, std::vector(all.begin(), all.end()));
}

std::vector<Host> selected_hosts(const Topology& topology, const Selected& selected) {
  Names names;
  for (const Guid node : nodes_of(selected.ports)) {
    if (const NodeName* name = selected.names.find(node)) names.emplace(node, *name);
  }
  const auto is_selected = [&](CableEnd rail) {
    constexpr auto kNode = &naming::Selection::node;
    const auto first = std::ranges::lower_bound(selected.ports, rail.node->guid, {}, kNode);
    const auto last = std::ranges::upper_bound(selected.ports, rail.node->guid, {}, kNode);
    return std::any_of(first, last, [&](const auto& each) { return each.covers(rail.key()); });
  };
  std::vector<Host> found = hosts(topology, names);
  for (Host& host : found) std::erase_if(host.rails, std::not_fn(is_selected));
  std::erase_if(found, [](const Host& host) { return host.rails.empty(); });
  return found;
}

}  // namespace perfmgr::history
