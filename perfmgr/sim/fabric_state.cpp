#include "perfmgr/sim/fabric_state.h"

#include <cassert>

namespace perfmgr::sim {

Fabric::State::State(const Topology& topology, Clock& clock, const Settings& settings)
    : clock(clock),
      settings(settings),
      started(clock.now()),
      started_wall(clock.wall()),
      now(started),
      network(topology, settings.hardware, settings.seed),
      scan_random(settings.seed, kScans),
      traffic(network, find_hosts(topology), this->settings, started_wall),
      equipment(network, this->settings, started_wall),
      vendor_agent(network, bank, equipment, this->settings, [this] { return wall(); }),
      wire(network, bank, traffic, vendor_agent, this->settings),
      cable_random(settings.seed, kCables),
      step_ends_(started) {
  assert(settings.traffic.step.count() > 0);
  bank.grow_to(network.sockets.size());
  wear_counters();
}

void Fabric::State::wear_counters() {
  using enum Counter;
  const std::vector kUsualErrors{SymbolErrors,         SymbolErrors,
                                 LinkErrorRecoveries,  LinkDowned,
                                 LinkDowned,           RcvErrors,
                                 RcvSwitchRelayErrors, XmitDiscards,
                                 Vl15Dropped,          RcvRemotePhysicalErrors};
  const Wear& wear = settings.wear;
  Random random(settings.seed, kWear);
  for (Index i = 0; i < network.sockets.size(); ++i) {
    const Index peer = network.sockets[i].peer;
    if (peer == kNone) continue;
    if (wear.old_traffic && i < peer) {
      const auto there = uint64_t(random.log_between(1e8, 1e12));
      const auto back = uint64_t(random.log_between(1e8, 1e12));
      bank.add_past_traffic(i, there, back);
      bank.add_past_traffic(peer, back, there);
    }
    if (random.chance(wear.old_errors)) {
      const Counter counter = random.pick(kUsualErrors);
      bank.add(i, counter, uint64_t(random.log_between(1, 200)));
    }
    if (const LinkRate rate = network.sockets[i].rate;
        wear.raw_bit_errors && rate.speed >= Speed::HDR) {
      const double share = Random(settings.seed + i, kWear).log_between(1e-7, 1e-6);
      bank.set_corrections(i, share * 8 * rate.data_bytes_per_second());
    }
    if (wear.stuck_adapter_wait && !network.owner(i).node.is_switch()) {
      bank.add(i, XmitWait, uint64_t(random.log_between(5e9, 1e13)));
    }
  }
}

void Fabric::State::move_to(Instant instant) {
  now = std::max(now, instant);
  bank.set_age(std::chrono::duration<double>(now - started).count());
  const Instant::duration step = settings.traffic.step;
  bank.set_progress(1 - double((step_ends_ - now).count()) / double(step.count()));
}

void Fabric::State::advance() {
  if (advancing_) return;  // an action sees the time for which it was scheduled
  const Instant target = clock.now();
  if (target == now && (actions_.empty() || actions_.begin()->first > now)) return;
  advancing_ = true;
  while (true) {
    if (!actions_.empty() && actions_.begin()->first <= std::min(target, step_ends_)) {
      auto action = actions_.extract(actions_.begin());
      move_to(action.key());
      action.mapped()();
    } else if (step_ends_ < target) {
      move_to(step_ends_);
      traffic.step(wall(), bank);
      step_ends_ += settings.traffic.step;
    } else {
      break;
    }
  }
  move_to(target);
  advancing_ = false;
}

void Fabric::State::schedule(Instant due, std::function<void()> action) {
  actions_.emplace(due, std::move(action));
}

void Fabric::State::after(Instant::duration delay, std::function<void()> action) {
  schedule(now + delay, std::move(action));
}

void Fabric::State::change(const std::function<void()>& edit) {
  {
    const std::lock_guard lock(scan_mutex);
    edit();
  }
  network.trace_routes();
  traffic.network_changed();
  equipment.grow(wall());
  wire.grow();
}

void Fabric::State::update_link(Index socket) {
  const Index peer = network.sockets[socket].peer;
  if (peer == kNone) return;
  Socket& near = network.sockets[socket];
  Socket& far = network.sockets[peer];
  const bool carries =
      !near.cut && !far.cut && network.owner(socket).powered && network.owner(peer).powered;
  if (carries == near.up()) return;
  for (const Index end : {socket, peer}) equipment.count(end, wall());
  if (!carries) {
    equipment.note_drop(socket, peer,
                        network.owner(socket).powered ? DropCause::BitErrors : DropCause::Reset);
    for (const Index end : {socket, peer}) {
      bank.set_pace(end, {}, {}, 0);
      if (network.owner(end).powered) bank.add(end, Counter::LinkDowned, 1);
    }
    near.state = far.state = PortState::Down;
    return;
  }
  near.state = far.state = PortState::Init;
  if (settings.activation_delay.count() == 0) return network.activate(socket);
  after(settings.activation_delay, [this, socket, peer] {
    if (network.sockets[socket].peer != peer || !network.sockets[socket].up()) return;
    change([&] { network.activate(socket); });
  });
}

void Fabric::State::unplug(Index socket) {
  const Index peer = network.sockets[socket].peer;
  if (peer == kNone) return;
  const bool was_up = network.sockets[socket].up();
  network.sockets[socket].cut = true;
  update_link(socket);
  if (was_up) equipment.note_drop(socket, peer, DropCause::Unplugged);
  network.sockets[socket].peer = network.sockets[peer].peer = kNone;
}

void Fabric::State::plug(Index one, Index other) {
  assert(one != other);
  equipment.move_cable(one, other, wall());
  unplug(one);
  unplug(other);
  const LinkRate shared = (network.sockets[one].enabled & network.sockets[other].enabled).best();
  const LinkRate rate = shared.known() ? shared : LinkRate{1, Speed::SDR};
  for (const Index end : {one, other}) {
    Socket& socket = network.sockets[end];
    socket.peer = end == one ? other : one;
    socket.rate = rate;
    socket.cut = false;
    if (!is_unicast(socket.lid)) network.set_lid(end, network.unused_lid());
  }
  update_link(one);
}

}  // namespace perfmgr::sim
