#include "naming/namer.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/text.h"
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

// What the automatic names have in common, up to the end of a word or a slot.
size_t shared_start(std::span<const Guid> nodes, const Names& names) {
  std::string_view shared = names.at(nodes.front()).automatic;
  for (const Guid node : nodes) {
    const auto differs = std::ranges::mismatch(shared, names.at(node).automatic).in1;
    shared = shared.substr(0, differs - shared.begin());
  }
  return shared.find_last_of("/ ") + 1;
}

// Nodes that the map calls the same, such as the chips of a board, become "NAME/U1" and "NAME/U2".
void tell_twins_apart(Names& names, const std::function<bool(Guid)>& among) {
  std::unordered_map<std::string, std::vector<Guid>> by_name;
  for (const auto& [node, name] : names) {
    if (name.mapped.empty() || name.replaced_by || !among(node)) continue;
    by_name[lower_case(name.mapped)].push_back(node);
  }
  for (const auto& entry : by_name) {
    const std::vector<Guid>& twins = entry.second;
    if (twins.size() < 2) continue;
    const size_t shared = shared_start(twins, names);
    for (const Guid node : twins) {
      NodeName& name = names.at(node);
      const std::string own = name.automatic.substr(shared);
      name.mapped += '/' + (own.empty() ? fmt::format("{:x}", raw(node)) : own);
    }
  }
}

bool any_node(Guid) { return true; }

bool is_switch(const Topology& topology, Guid guid) {
  const Node* node = topology.node(guid);
  return node && node->is_switch();
}

// So that history by name spans a replacement, whatever the place is called later.
void name_predecessors(Names& names) {
  for (const auto& [gone, successor] : successions(names)) {
    names[gone].replaced_by = successor;
    names[gone].automatic = names[successor].automatic;
    names[gone].host = names[successor].host;
    if (names[successor].mapped.starts_with(names[gone].mapped + '/')) {
      names[gone].mapped = names[successor].mapped;
    }
  }
}

}  // namespace

Naming assign_names(const Topology& topology, const Names& stored, const SwitchMap& map, Time now,
                    const Topology* earlier) {
  Naming naming{stored};
  Names& names = naming.names;
  names.reserve(topology.nodes().size());
  for (const Node& node : topology.nodes()) names.try_emplace(node.guid);
  naming.events = pass_on_names(topology, names, now);
  set_mapped_names(map, names);

  UniqueNames unique(names);
  name_by_description(topology, earlier ? *earlier : topology, unique);
  name_switches(topology, unique);
  // Switches go first, because a nameless adapter is called after its switch.
  tell_twins_apart(names, [&](Guid node) { return is_switch(topology, node); });
  name_endpoints(topology, stored, unique);
  unique.name_displaced();
  tell_twins_apart(names, any_node);
  name_predecessors(names);
  return naming;
}

void apply_map(const SwitchMap& map, Names& names) {
  set_mapped_names(map, names);
  UniqueNames(names).name_displaced();
  tell_twins_apart(names, any_node);
  name_predecessors(names);
}

}  // namespace perfmgr::naming
