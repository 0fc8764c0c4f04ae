#include "naming/namer.h"

#include <algorithm>

#include "naming/cabling_names.h"
#include "naming/described_names.h"
#include "naming/replacements.h"

namespace perfmgr::naming {
namespace {

// The nodes that have been replaced, each with the one now in its place.
std::vector<std::pair<Guid, Guid>> successions(const Names& names) {
  std::vector<std::pair<Guid, Guid>> pairs;
  for (const auto& [node, name] : names) {
    if (!name.replaced_by) continue;
    const Guid successor = successor_of(names, node);
    if (names.contains(successor)) pairs.emplace_back(node, successor);
  }
  std::ranges::sort(pairs);
  return pairs;
}

// An entry for any of the nodes that have stood in one place names those that have none.
void set_mapped_names(const SwitchMap& map, Names& names) {
  for (auto& [node, name] : names) name.mapped.clear();
  for (const auto& [node, text] : map.names) {
    if (const auto found = names.find(node); found != names.end()) found->second.mapped = text;
  }
  const auto fill = [&](Guid blank, Guid from) {
    if (names[blank].mapped.empty()) names[blank].mapped = names[from].mapped;
  };
  const auto pairs = successions(names);
  for (const auto& [gone, successor] : pairs) fill(successor, gone);
  for (const auto& [gone, successor] : pairs) fill(gone, successor);
}

// So that history by name spans a replacement, whatever the place is called later.
void name_predecessors(Names& names) {
  for (const auto& [gone, successor] : successions(names)) {
    names[gone].replaced_by = successor;
    names[gone].automatic = names[successor].automatic;
    names[gone].host = names[successor].host;
  }
}

}  // namespace

Naming assign_names(const Topology& topology, const Names& stored, const SwitchMap& map, Time now) {
  Naming naming{stored};
  Names& names = naming.names;
  names.reserve(topology.nodes().size());
  for (const Node& node : topology.nodes()) names.try_emplace(node.guid);
  naming.events = pass_on_names(topology, names, now);
  set_mapped_names(map, names);

  Register registered(names);
  name_by_description(topology, registered);
  name_switches(topology, registered);
  name_endpoints(topology, stored, registered);
  registered.name_displaced();
  name_predecessors(names);
  return naming;
}

void apply_map(const SwitchMap& map, Names& names) {
  set_mapped_names(map, names);
  Register(names).name_displaced();
  name_predecessors(names);
}

}  // namespace perfmgr::naming
