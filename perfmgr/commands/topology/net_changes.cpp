#include "perfmgr/commands/topology/net_changes.h"

#include <map>

#include "discovery/merge.h"
#include "naming/replacements.h"

namespace perfmgr::commands {
namespace {

using Heirs = std::map<Guid, Guid>;

// The topology as if each replaced node had always had the GUID of its heir.
Topology fold(const Topology& topology, const Heirs& heirs) {
  const auto heir_of = [&](Guid node) {
    const auto found = heirs.find(node);
    return found == heirs.end() ? node : found->second;
  };
  Topology folded;
  folded.origin = {heir_of(topology.origin.node), topology.origin.number};
  for (const bool present : {true, false}) {
    for (Node node : topology.nodes()) {
      if (node.present != present) continue;
      node.guid = heir_of(node.guid);
      for (Port& port : node.ports) {
        if (port.far_end) port.far_end->node = heir_of(port.far_end->node);
      }
      Node* known = folded.node(node.guid);
      if (!known) {
        folded.set_node(std::move(node));
        continue;
      }
      for (const Port& port : node.ports) {
        if (!known->port(port.number)) known->set_port(port);
      }
    }
  }
  return folded;
}

}  // namespace

std::vector<Event> net_changes(const Topology& before, const Topology& after, const Names& names,
                               Time time) {
  Heirs heirs;
  std::vector<Event> changes;
  for (const Node& node : after.nodes()) {
    const auto name = node.present ? names.end() : names.find(node.guid);
    if (name == names.end() || !name->second.replaced_by) continue;
    const Node* heir = after.node(*name->second.replaced_by);
    const Node* earlier = before.node(node.guid);
    if (!heir || !earlier || before.node(heir->guid)) continue;
    heirs[node.guid] = heir->guid;
    if (earlier->present) changes.push_back(naming::replacement_event(node, *heir, time));
  }
  if (heirs.empty()) return discovery::changes(before, after, time);
  for (Event& change : discovery::changes(fold(before, heirs), fold(after, heirs), time)) {
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace perfmgr::commands
