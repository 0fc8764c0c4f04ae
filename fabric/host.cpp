#include "fabric/host.h"

#include <algorithm>

namespace perfmgr {
namespace {

bool has_moved(const Topology& topology, const Host& host, CableEnd rail) {
  if (rail.port->up()) return false;
  const Port* far = topology.port(*rail.port->far_end);
  return far && far->far_end && far->far_end != rail.key() &&
         std::ranges::count(host.adapters, far->far_end->node, &Node::guid) > 0;
}

// Whether a new card, on whatever switch port, has the description of this one that is gone. It is
// then called "NAME (2)". A card that merely moved up to that device number keeps its own name.
bool has_stand_in(const Names& names, const Host& host, const Node& adapter) {
  if (adapter.present) return false;
  const auto name = [&](const Node& node) {
    const auto found = names.find(node.guid);
    return found == names.end() ? std::string_view() : std::string_view(found->second.automatic);
  };
  const auto stem = [](std::string_view text) { return text.substr(0, text.find(" (")); };
  const std::string_view own = name(adapter);
  return !own.empty() && std::ranges::any_of(host.adapters, [&](const Node* other) {
    const bool twins = adapter.system_guid != Guid{} && adapter.system_guid == other->system_guid;
    return !twins && stem(name(*other)) == stem(own) && (other->present || name(*other) > own);
  });
}

}  // namespace

size_t Host::rails_up() const {
  return std::ranges::count_if(rails, [](CableEnd rail) { return rail.port->up(); });
}

std::string host_of(const Names& names, Guid adapter) {
  const auto found = names.find(adapter);
  return host_of(found == names.end() ? nullptr : &found->second, adapter);
}

std::string host_of(const NodeName* name, Guid adapter) {
  if (!name) return to_string(adapter);
  return name->host.empty() ? std::string(name->text()) : name->host;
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
  for (Host& host : all) {
    std::erase_if(host.rails, [&](CableEnd rail) {
      return has_moved(topology, host, rail) || has_stand_in(names, host, *rail.node);
    });
  }
  return all;
}

}  // namespace perfmgr
