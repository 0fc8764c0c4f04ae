#include "perfmgr/sim/network.h"

#include <algorithm>
#include <cassert>

#include "perfmgr/sim/random.h"
#include "perfmgr/sim/topologies.h"

namespace perfmgr::sim {
namespace {

constexpr size_t kLidCount = 0xC000;
constexpr Index kRetired = kNone - 1;  // a LID that somebody once had

RateChoices or_running(RateChoices stated, LinkRate rate) {
  return stated.lanes != 0 && stated.speeds != 0 ? stated : rates_up_to(rate);
}

}  // namespace

Network::Network(const Topology& topology, Hardware hardware, uint64_t seed)
    : seed_(seed), by_lid_(kLidCount, kNone) {
  devices.reserve(topology.nodes().size());
  for (const Node& node : topology.nodes()) {
    devices[add_device(node, choose_hardware(node, hardware))].dead_wide_errors =
        hardware == Hardware::ConnectX7 && !node.is_switch();
  }
  sockets.shrink_to_fit();
  join_cables(topology);
  origin = socket_of(topology.origin);
  managers[owner(origin).node.is_switch() ? owner(origin).first_socket : origin] = {};
  manager = sockets[origin].lid;
  trace_routes();
}

void Network::activate(Index socket) {
  Socket& near = sockets[socket];
  if (near.state != PortState::Init || near.neglected || sockets[near.peer].neglected) return;
  if (std::ranges::none_of(managers, [](const auto& entry) { return entry.second.master; })) return;
  near.state = sockets[near.peer].state = PortState::Active;
}

void Network::join_cables(const Topology& topology) {
  for (const Node& node : topology.nodes()) {
    for (const Port& port : node.ports) {
      const PortKey near{node.guid, port.number};
      const Port* far = port.far_end ? topology.port(*port.far_end) : nullptr;
      if (!far || far->far_end != near) continue;
      Socket& socket = sockets[socket_of(near)];
      socket.peer = socket_of(*port.far_end);
      socket.cut = !port.up() || !far->up();
      socket.state = socket.cut ? PortState::Down : PortState::Active;
    }
  }
}

Index Network::add_device(const Node& node, Hardware hardware) {
  const auto index = Index(devices.size());
  Device device{.first_socket = Index(sockets.size()), .hardware = hardware, .node = node};
  device.node.ports = std::vector<Port>();
  device.node.wait_tick.reset();
  const Port model = node.ports.empty() ? Port{} : node.ports.front();
  device.node.port_count =
      std::max(node.port_count, node.ports.empty() ? uint8_t{0} : node.ports.back().number);
  for (unsigned number = 1; number <= device.node.port_count; ++number) {
    const Port* listed = node.port(number);
    const Port& port = listed ? *listed : model;
    const bool addressed = listed || node.is_switch();
    const Guid usual_guid{raw(node.guid) + (node.is_switch() ? 0 : number)};
    sockets.push_back({.device = index,
                       .guid = addressed && port.guid != Guid{} ? port.guid : usual_guid,
                       .lid = addressed ? port.lid : Lid{},
                       .number = uint8_t(number),
                       .rate = port.rate,
                       .supported = or_running(port.supported, port.rate),
                       .enabled = or_running(port.enabled, port.rate)});
    give_lid(sockets.size() - 1, sockets.back().lid);
  }
  by_guid_[node.guid] = index;
  devices.push_back(std::move(device));
  return index;
}

Hardware Network::choose_hardware(const Node& node, Hardware wanted) const {
  if (wanted == Hardware::Typical) return node.is_switch() ? Hardware::Modern : Hardware::Extended;
  if (wanted == Hardware::ConnectX7) return Hardware::Modern;
  if (wanted == Hardware::Mixed) wanted = Hardware(Random(seed_, raw(node.guid)).below(5));
  return wanted == Hardware::HostDriver && node.is_switch() ? Hardware::Extended : wanted;
}

Index Network::device_of(Guid node) const {
  assert(by_guid_.contains(node));
  return by_guid_.at(node);
}

Index Network::socket_of(PortKey port) const {
  const Index socket = devices[device_of(port.node)].socket(port.number);
  assert(socket != kNone);
  return socket;
}

WaitTick Network::wait_tick(Index socket) const {
  constexpr WaitTick kBeforeQuantum{31, true};
  constexpr WaitTick kQuantum{7, false};
  switch (owner(socket).node.device_id) {
    case 0xC738:
    case 0xCB20:
    case 0xCF08:
      return kBeforeQuantum;
    case 0xD2F0:
    case 0xD2F2:
    case 0xD2F4:
      return kQuantum;
    default:
      return sockets[socket].supported.best().speed >= Speed::HDR ? kQuantum : kBeforeQuantum;
  }
}

Guid Network::unused_guid() const {
  Guid guid{0x0002C90400000000 + 16 * devices.size()};
  while (by_guid_.contains(guid)) guid = Guid{raw(guid) + 16};
  return guid;
}

Lid Network::unused_lid() {
  // A long run can use up the fresh ones; those that are free again come next.
  for (const Index wanted : {kNone, kRetired}) {
    for (size_t tried = 1; tried < kLidCount; ++tried) {
      last_fresh_lid_ = last_fresh_lid_ % (kLidCount - 1) + 1;
      if (by_lid_[last_fresh_lid_] == wanted) return Lid{last_fresh_lid_};
    }
  }
  return Lid{};
}

void Network::set_lid(Index socket, Lid lid) {
  const Device& device = owner(socket);
  const Index first = device.node.is_switch() ? device.first_socket : socket;
  const Index end = device.node.is_switch() ? device.end_socket() : socket + 1;
  const Lid old = sockets[socket].lid;
  if (is_unicast(old) && by_lid_[raw(old)] >= first && by_lid_[raw(old)] < end) {
    by_lid_[raw(old)] = kRetired;
  }
  for (Index i = first; i < end; ++i) sockets[i].lid = lid;
  give_lid(socket, lid);
}

void Network::give_lid(Index socket, Lid lid) {
  if (!is_unicast(lid)) return;
  by_lid_[raw(lid)] = socket;
  highest_lid_ = std::max(highest_lid_, lid);
}

Index Network::holder(Lid lid) const {
  return is_unicast(lid) && by_lid_[raw(lid)] < kRetired ? by_lid_[raw(lid)] : kNone;
}

void Network::trace_routes() {
  arrivals_.assign(sockets.size(), kNone);
  if (!sockets[origin].active() || !owner(origin).alive()) return;
  arrivals_[origin] = origin;
  std::vector<Index> exits{origin};
  for (size_t next = 0; next < exits.size(); ++next) {
    const Index entry = sockets[exits[next]].peer;
    const Device& device = owner(entry);
    if (arrivals_[entry] != kNone || !device.alive()) continue;
    arrivals_[entry] = entry;
    if (!device.node.is_switch()) continue;
    for (Index i = device.first_socket; i < device.end_socket(); ++i) {
      arrivals_[i] = entry;
      if (sockets[i].active()) exits.push_back(i);
    }
  }
}

Index Network::arrival(Lid lid) const {
  const Index socket = holder(lid);
  return socket == kNone ? kNone : arrivals_[socket];
}

Index Network::previous_arrival(Index socket) const { return arrivals_[sockets[socket].peer]; }

Port Network::describe(Index index) const {
  const Socket& socket = sockets[index];
  return {.number = socket.number,
          .state = socket.state,
          .lid = socket.lid,
          .guid = socket.guid,
          .rate = socket.up() ? socket.rate : LinkRate{},
          .supported = socket.supported,
          .enabled = socket.enabled};
}

Topology Network::view(const std::function<bool()>& missed) const {
  Topology seen;
  seen.origin = key(origin);
  seen.set_node(owner(origin).node).set_port(describe(origin));
  std::vector<bool> visited(devices.size());
  visited[sockets[origin].device] = true;
  std::vector<Index> exits{origin};
  for (size_t next = 0; next < exits.size(); ++next) {
    const Index exit = exits[next];
    if (!sockets[exit].up()) continue;
    const Index entry = sockets[exit].peer;
    const Device& device = owner(entry);
    if (!visited[sockets[entry].device] && device.alive() && !missed()) {
      Node& added = seen.set_node(device.node);
      for (Index i = device.first_socket; added.is_switch() && i < device.end_socket(); ++i) {
        added.ports.push_back(describe(i));
        exits.push_back(i);
      }
    }
    visited[sockets[entry].device] = true;
    Node* node = seen.node(device.node.guid);
    if (!node) continue;
    node->set_port(describe(entry)).far_end = key(exit);
    seen.port(key(exit))->far_end = key(entry);
  }
  for (const auto& entry : managers) {
    const Node* node = seen.node(owner(entry.first).node.guid);
    if (node)
      seen.manager_ports.push_back(node->is_switch() ? PortKey{node->guid} : key(entry.first));
  }
  return seen;
}

}  // namespace perfmgr::sim
