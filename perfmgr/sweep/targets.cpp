#include "perfmgr/sweep/targets.h"

#include <algorithm>
#include <bitset>

#include "fabric/cable.h"
#include "fabric/planes.h"

namespace perfmgr::sweep {
namespace {

// Enough for two switches of 254 ports to find a round that is free at both.
using Rounds = std::bitset<512>;

// A switch counts on a port that is down, and says so through its own LID. An adapter cannot.
bool readable(const Node& node, const Port& port, const PortFilter& scope) {
  return node.present && is_unicast(port.lid) && &first_plane(node, port) == &port &&
         (node.is_switch() || state_of_planes(node, port) >= PortState::Armed) &&
         scope.covers(node, port);
}

std::optional<CableEnd> readable_far_end(const Topology& topology, const PortFilter& scope,
                                         CableEnd near) {
  const auto far = near.port->up() ? far_end_of(topology, near) : std::nullopt;
  if (!far || far->port == near.port || !far->port->up()) return {};
  // The counters of all planes cannot be compared with the far end of one.
  if (has_planes(*near.node, *near.port) || has_planes(*far->node, *far->port)) return {};
  return readable(*far->node, *far->port, scope) ? far : std::nullopt;
}

// The links that can be read, without a far end where the link is down or that end is not read.
// They come in rounds in which no switch comes twice, so that many devices work at once. The order
// depends on the cabling alone.
std::vector<Cable> plan_links(const Topology& topology, const PortFilter& scope) {
  struct Placed {
    size_t round;
    uint64_t hash;
    Cable link;
  };
  std::vector<Placed> placed;
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      if (!readable(node, port, scope)) continue;
      const CableEnd near{&node, &port};
      const auto far = readable_far_end(topology, scope, near);
      if (!far || owns_link(near, *far)) {
        placed.push_back({0, stable_hash(near.key()), {near, far}});
      }
    }
  }
  std::ranges::sort(placed, {}, &Placed::hash);

  std::vector<Rounds> taken(topology.nodes().size());
  const auto rounds_of = [&](const Node* node) -> Rounds& {
    return taken[node - topology.nodes().data()];
  };
  for (auto& [round, hash, link] : placed) {
    Rounds& near = rounds_of(link.near.node);
    Rounds& far = link.far ? rounds_of(link.far->node) : near;
    while (near[round] || far[round]) ++round;
    near[round] = far[round] = true;
  }
  std::ranges::stable_sort(placed, {}, &Placed::round);

  std::vector<Cable> links;
  links.reserve(placed.size());
  for (const Placed& entry : placed) links.push_back(entry.link);
  return links;
}

}  // namespace

std::vector<DeviceIndex> Targets::update(const Topology& topology, const PortFilter& scope) {
  const std::vector<Cable> links = plan_links(topology, scope);
  if (ports.empty()) ports.reserve(2 * links.size() + links.size() / 8);
  for (PolledPort& port : ports) port.wanted = false;
  std::vector<Lid> lids(devices.size());

  // New ports are added in the order of the plan, so that a sweep walks straight through memory.
  const auto add = [&](CableEnd end) {
    if (find_port(end.key()) == kNone) {
      add_port(end.key(), add_device(end.node->is_switch() ? PortKey{end.node->guid} : end.key()));
    }
    const PortIndex index = find_port(end.key());
    PolledPort& port = ports[index];
    port.wanted = true;
    port.up = state_of_planes(*end.node, *end.port) != PortState::Down;
    port.words_per_second = float(counted_bytes_per_second(*end.node, *end.port) / kBytesPerWord);
    devices[port.device].port_guid = end.port->guid;
    lids.resize(devices.size());
    lids[port.device] = end.port->lid;
    ++planned_ports_;
    return index;
  };
  plan_.clear();
  planned_ports_ = 0;
  for (const Cable& link : links) {
    const Pair pair{add(link.near), link.far ? add(*link.far) : kNone};
    ports[pair.first].far_end = pair.second;
    if (pair.second != kNone) ports[pair.second].far_end = pair.first;
    plan_.push_back(pair);
  }

  std::vector<DeviceIndex> moved;
  for (DeviceIndex index = 0; index < devices.size(); ++index) {
    if (devices[index].lid == lids[index]) continue;
    devices[index].lid = lids[index];
    moved.push_back(index);
  }
  return moved;
}

PortIndex Targets::find_port(PortKey key) const {
  const auto found = port_indices_.find(key);
  return found == port_indices_.end() ? kNone : found->second;
}

DeviceIndex Targets::find_device(PortKey key) const {
  auto found = device_indices_.find({key.node});
  if (found == device_indices_.end()) found = device_indices_.find(key);
  return found == device_indices_.end() ? kNone : found->second;
}

DeviceIndex Targets::add_device(PortKey key) {
  const auto [entry, added] = device_indices_.try_emplace(key, devices.size());
  if (added) devices.push_back({.key = key});
  return entry->second;
}

void Targets::add_port(PortKey key, DeviceIndex device) {
  port_indices_.emplace(key, ports.size());
  devices[device].ports.push_back(ports.size());
  ports.push_back({.device = device, .reading = {.port = key}, .last = {.port = key}});
}

}  // namespace perfmgr::sweep
