#include "perfmgr/sweep/roster.h"

#include "perfmgr/sweep/plan.h"

namespace perfmgr::sweep {

std::vector<DeviceIndex> Roster::update(const Topology& topology, const PortFilter& scope) {
  const std::vector<PlannedLink> links = plan_links(topology, scope);
  if (ports.empty()) ports.reserve(2 * links.size() + links.size() / 8);
  for (PolledPort& port : ports) port.wanted = false;
  std::vector<Lid> lids(devices.size());

  // New ports are added in the order of the plan, so that a sweep walks straight through memory.
  const auto enrol = [&](End end) {
    if (!end.node) return kNone;
    if (find_port(end.key()) == kNone) {
      add_port(end.key(), add_device(end.node->is_switch() ? PortKey{end.node->guid} : end.key()));
    }
    const PortIndex index = find_port(end.key());
    PolledPort& port = ports[index];
    port.wanted = true;
    port.up = end.port->up();
    port.words_per_second = float(end.port->rate.data_bytes_per_second() / kBytesPerWord);
    lids.resize(devices.size());
    lids[port.device] = end.port->lid;
    ++planned_ports_;
    return index;
  };
  plan_.clear();
  planned_ports_ = 0;
  for (const PlannedLink& link : links) {
    const Pair pair{enrol(link.first), enrol(link.second)};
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

PortIndex Roster::find_port(PortKey key) const {
  const auto found = port_indices_.find(key);
  return found == port_indices_.end() ? kNone : found->second;
}

DeviceIndex Roster::find_device(PortKey key) const {
  auto found = device_indices_.find({key.node});
  if (found == device_indices_.end()) found = device_indices_.find(key);
  return found == device_indices_.end() ? kNone : found->second;
}

DeviceIndex Roster::add_device(PortKey key) {
  const auto [entry, added] = device_indices_.try_emplace(key, devices.size());
  if (added) devices.push_back({.key = key});
  return entry->second;
}

void Roster::add_port(PortKey key, DeviceIndex device) {
  port_indices_.emplace(key, ports.size());
  devices[device].ports.push_back(ports.size());
  ports.push_back({.device = device, .reading = {.port = key}, .last = {.port = key}});
}

}  // namespace perfmgr::sweep
