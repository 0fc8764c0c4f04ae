#include <cassert>

#include "perfmgr/sim/fabric_state.h"

namespace perfmgr::sim {

void Fabric::add(PortKey port, Counter counter, uint64_t count) {
  State& state = present();
  state.bank.add(state.network.socket_of(port), counter, count);
}

void Fabric::fill(PortKey port, Counter counter, uint64_t room) {
  State& state = present();
  const bool wide = wide_counters(hardware(port.node)).has(counter);
  state.bank.fill(state.network.socket_of(port), counter, wide, room);
}

void Fabric::clear(PortKey port, CounterSet counters) {
  for (const Counter counter : counters) clear(port, counter);
}

void Fabric::clear(PortKey port, Counter counter) {
  State& state = present();
  state.bank.clear(state.network.socket_of(port), counter);
}

void Fabric::link_down(PortKey port) {
  State& state = present();
  const Index socket = state.network.socket_of(port);
  state.change([&] {
    state.network.sockets[socket].cut = true;
    state.update_link(socket);
  });
}

void Fabric::link_up(PortKey port) {
  State& state = present();
  const Index socket = state.network.socket_of(port);
  const Index peer = state.network.sockets[socket].peer;
  if (peer == kNone) return;
  state.change([&] {
    state.network.sockets[socket].cut = state.network.sockets[peer].cut = false;
    state.update_link(socket);
  });
}

void Fabric::flap(PortKey port, unsigned times, Milliseconds down_for, Milliseconds every) {
  assert(down_for <= every);
  if (times == 0) return;
  link_down(port);
  state_->after(down_for, [=, this] { link_up(port); });
  state_->after(every, [=, this] { flap(port, times - 1, down_for, every); });
}

void Fabric::recable(PortKey one, PortKey other) {
  State& state = present();
  state.change([&] { state.plug(state.network.socket_of(one), state.network.socket_of(other)); });
}

void Fabric::set_rate(PortKey port, LinkRate rate) {
  assert(rate.known());
  State& state = present();
  const Index near = state.network.socket_of(port);
  state.change([&] {
    for (const Index end : {near, state.network.sockets[near].peer}) {
      if (end == kNone) continue;
      Socket& socket = state.network.sockets[end];
      socket.rate = rate;
      socket.supported = socket.supported | RateChoices::only(rate);
      socket.enabled = socket.enabled | RateChoices::only(rate);
      state.bank.set_pace(end, {}, {}, 0);  // the link retrains
    }
  });
}

void Fabric::retrain(PortKey port, LinkRate rate) {
  link_down(port);
  set_rate(port, rate);
  link_up(port);
}

void Fabric::configure_rate(PortKey port, LinkRate rate) {
  set_rate(port, rate);
  Socket& socket = state_->network.sockets[state_->network.socket_of(port)];
  state_->change([&] { socket.enabled = RateChoices::only(rate); });
}

void Fabric::power_off(Guid node) {
  State& state = present();
  Device& device = state.network.devices[state.network.device_of(node)];
  state.change([&] {
    device.powered = device.hung = false;
    for (Index i = device.first_socket; i < device.end_socket(); ++i) state.update_link(i);
  });
}

void Fabric::power_on(Guid node) {
  State& state = present();
  Device& device = state.network.devices[state.network.device_of(node)];
  if (device.powered) return;
  state.change([&] {
    device.powered = true;
    state.equipment.boot(state.network.device_of(node), state.bank, state.wall());
    for (Index i = device.first_socket; i < device.end_socket(); ++i) {
      for (size_t counter = 0; counter < kCounterCount; ++counter) {
        state.bank.clear(i, Counter(counter));
      }
      state.update_link(i);
    }
  });
}

void Fabric::reboot(Guid node, const Reboot& how) {
  if (how.bounces == 0) return;
  power_off(node);
  if (how.comes_back_as) {
    Device& device = state_->network.devices[state_->network.device_of(node)];
    device.hardware = state_->network.choose_hardware(device.node, *how.comes_back_as);
  }
  if (how.down_for.count() == 0) power_on(node);
  state_->after(how.down_for, [=, this] { power_on(node); });
  state_->after(2 * how.down_for, [=, this] { reboot(node, {how.down_for, how.bounces - 1}); });
}

void Fabric::set_hung(Guid node, bool hung) {
  State& state = present();
  state.change([&] { state.network.devices[state.network.device_of(node)].hung = hung; });
}

void Fabric::set_description(Guid node, const std::string& description) {
  constexpr size_t kLongest = 64;
  State& state = present();
  const std::lock_guard lock(state.scan_mutex);
  state.network.devices[state.network.device_of(node)].node.description =
      description.substr(0, kLongest);
}

Guid Fabric::replace(Guid node) {
  power_off(node);
  State& state = *state_;
  Network& network = state.network;
  const Device old = network.devices[network.device_of(node)];
  Node successor = old.node;
  successor.guid = successor.system_guid = network.unused_guid();
  state.change([&] {
    const Index first = network.devices[network.add_device(successor, old.hardware)].first_socket;
    state.bank.grow_to(network.sockets.size());
    for (Index i = 0; i < old.node.port_count; ++i) {
      const Socket was = network.sockets[old.first_socket + i];
      network.sockets[first + i].supported = was.supported;
      network.sockets[first + i].enabled = was.enabled;
      network.set_lid(old.first_socket + i, Lid{});
      if (was.peer != kNone) state.plug(first + i, was.peer);
      if (network.origin == old.first_socket + i) network.origin = first + i;
      if (auto manager = network.managers.extract(old.first_socket + i)) {
        network.managers[first + i] = manager.mapped();
        network.manager = network.sockets[first + i].lid;
      }
    }
  });
  return successor.guid;
}

Guid Fabric::add_adapter(PortKey switch_port, const std::string& description) {
  State& state = present();
  Network& network = state.network;
  const Index socket = network.socket_of(switch_port);
  const Guid guid = network.unused_guid();
  const Node adapter{.guid = guid,
                     .system_guid = guid,
                     .vendor_id = 0x2C9,
                     .device_id = 0x101B,
                     .port_count = 1,
                     .description = description,
                     .ports = {{.number = 1, .rate = network.sockets[socket].enabled.best()}}};
  state.change([&] {
    network.add_device(adapter, network.choose_hardware(adapter, state.settings.hardware));
    state.bank.grow_to(network.sockets.size());
    state.plug(socket, network.socket_of({guid, 1}));
  });
  return guid;
}

Lid Fabric::move_lid(PortKey port) {
  State& state = present();
  const std::lock_guard lock(state.scan_mutex);
  const Lid lid = state.network.unused_lid();
  state.network.set_lid(state.network.socket_of(port), lid);
  return lid;
}

void Fabric::swap_lids(PortKey one, PortKey other) {
  State& state = present();
  Network& network = state.network;
  const std::lock_guard lock(state.scan_mutex);
  const Lid first = network.sockets[network.socket_of(one)].lid;
  network.set_lid(network.socket_of(one), network.sockets[network.socket_of(other)].lid);
  network.set_lid(network.socket_of(other), first);
}

void Fabric::set_faults(const ReplyFaults& faults) { present().wire.faults = faults; }

void Fabric::set_faults(Guid node, const std::optional<ReplyFaults>& faults) {
  State& state = present();
  state.wire.device_states[state.network.device_of(node)].faults =
      faults ? std::make_unique<ReplyFaults>(*faults) : nullptr;
}

void Fabric::set_local_device_present(bool is_present) {
  State& state = present();
  const std::lock_guard lock(state.scan_mutex);
  state.local_device_present = is_present;
  if (is_present) return;
  state.local_device_open = false;
  state.wire.drop_everything();
}

void Fabric::set_scan_loss(double chance) {
  State& state = present();
  const std::lock_guard lock(state.scan_mutex);
  state.scan_loss = chance;
}

void Fabric::set_drain(PortKey adapter, double share) {
  State& state = present();
  state.traffic.set_drain(state.network.socket_of(adapter), share);
}

void Fabric::set_favoured(PortKey switch_port, bool favoured) {
  State& state = present();
  state.traffic.router().set_favoured(state.network.socket_of(switch_port), favoured);
  state.traffic.routes_changed();
}

void Fabric::reroute(Milliseconds over) {
  State& state = present();
  std::vector<Index> switches;
  for (Index device = 0; device < state.network.devices.size(); ++device) {
    if (state.network.devices[device].node.is_switch()) switches.push_back(device);
  }
  for (size_t i = 0; i < switches.size(); ++i) {
    state.after(over * i / switches.size(), [&state, device = switches[i]] {
      state.traffic.router().shift_routes(device);
      state.traffic.routes_changed();
    });
  }
}

void Fabric::set_route(Guid node, PortKey to, std::optional<uint8_t> port) {
  State& state = present();
  const Network& network = state.network;
  state.traffic.router().set_entry(network.device_of(node),
                                   network.sockets[network.socket_of(to)].lid, port);
  state.traffic.routes_changed();
}

}  // namespace perfmgr::sim
