#include "perfmgr/sim/router.h"

#include <algorithm>

#include "fabric/forwarding.h"

namespace perfmgr::sim {
namespace {

constexpr uint8_t kUnreachable = UINT8_MAX;
constexpr uint8_t kLongestRoute = 63;

}  // namespace

bool Router::carries(Index socket) const {
  const Socket& near = network_.sockets[socket];
  return near.active() && network_.owner(socket).alive() && network_.owner(near.peer).alive();
}

void Router::refresh() {
  switch_of_.clear();
  Index switches = 0;
  for (const Device& device : network_.devices) {
    switch_of_.push_back(device.node.is_switch() ? switches++ : kNone);
  }
  std::vector<std::vector<Trunk>> trunks(switches);
  destination_numbers_.resize(network_.sockets.size());
  Index destinations = 0;
  for (Index socket = 0; socket < network_.sockets.size(); ++socket) {
    const Index peer = network_.sockets[socket].peer;
    if (switch_at(socket) == kNone || peer == kNone) continue;
    if (network_.owner(peer).node.type == NodeType::Adapter) {
      destination_numbers_[socket] = destinations++;
    } else if (switch_at(peer) != kNone && carries(socket)) {
      trunks[switch_at(socket)].push_back({socket, switch_at(peer)});
    }
  }
  if (trunks == trunks_) return;
  trunks_ = std::move(trunks);
  approaches_.assign(switches, {});
  turns_.resize(switches);
  shifts_.resize(switches);
}

void Router::set_favoured(Index socket, bool favoured) {
  favoured_.erase(socket);
  if (favoured) favoured_.insert(socket);
}

void Router::shift_routes(Index device) { ++shifts_[switch_of_[device]]; }

void Router::set_entry(Index device, Lid lid, std::optional<uint8_t> port) {
  planted_.erase({device, lid});
  if (port) planted_[{device, lid}] = *port;
}

std::optional<uint8_t> Router::planted_entry(Index device, Lid lid) const {
  const auto found = planted_.find({device, lid});
  return found == planted_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<Router::Approach>& Router::approaches_to(Index target) {
  std::vector<Approach>& all = approaches_[target];
  if (!all.empty()) return all;
  all.resize(trunks_.size());
  all[target].distance = 0;
  std::vector<Index> queue{target};
  for (size_t next = 0; next < queue.size() && queue.size() < trunks_.size(); ++next) {
    const uint8_t further = all[queue[next]].distance + 1;
    if (further > kLongestRoute) break;
    for (const Trunk& trunk : trunks_[queue[next]]) {
      if (all[trunk.far_switch].distance != kUnreachable) continue;
      all[trunk.far_switch].distance = further;
      queue.push_back(trunk.far_switch);
    }
  }
  for (; !queue.empty(); queue.pop_back()) {
    find_choices(queue.back(), all);
    const size_t stride = std::min<size_t>(all[queue.back()].stride * choices_.size(), UINT16_MAX);
    for (const Trunk& choice : choices_) {
      all[choice.far_switch].stride = std::max(all[choice.far_switch].stride, uint16_t(stride));
    }
  }
  return all;
}

void Router::find_choices(Index at, const std::vector<Approach>& approaches) {
  choices_.clear();
  for (const Trunk& trunk : trunks_[at]) {
    if (approaches[trunk.far_switch].distance >= approaches[at].distance) continue;
    if (favoured_.contains(trunk.socket)) return choices_.assign(1, trunk);
    choices_.push_back(trunk);
  }
}

// The socket by which a switch sends on what is for the socket `to` of another device, or kNone.
Index Router::choose_exit(Index at, Index to, Routing routing) {
  const bool to_switch = switch_at(to) != kNone;
  if (!to_switch && !carries(to)) return kNone;
  const Index last = to_switch ? to : network_.sockets[to].peer;
  const Index target = switch_at(last);
  if (target == kNone) return kNone;
  if (target == at) return last;
  const std::vector<Approach>& approaches = approaches_to(target);
  if (approaches[at].distance == kUnreachable) return kNone;
  find_choices(at, approaches);
  const size_t number = to_switch ? target : destination_numbers_[last];
  const bool takes_turns = routing == Routing::Adaptive && choices_.size() > 1;
  const size_t turn = takes_turns ? turns_[at]++ : number / approaches[at].stride + shifts_[at];
  return choices_[turn % choices_.size()].socket;
}

void Router::fill_table(Index device, size_t first_lid, std::span<uint8_t> ports) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const auto lid = Lid(first_lid + i);
    const Index to = network_.holder(lid);
    if (const auto planted = planted_entry(device, lid)) {
      ports[i] = *planted;
    } else if (to != kNone && network_.sockets[to].device == device) {
      ports[i] = 0;
    } else {
      const Index exit = to == kNone ? kNone : choose_exit(switch_of_[device], to, Routing::Static);
      ports[i] = exit == kNone ? kNoRoute : network_.sockets[exit].number;
    }
  }
}

bool Router::route(Index from, Index to, Routing routing, std::vector<Index>& path) {
  if (from == to || !carries(from) || !carries(to)) return false;
  const size_t start = path.size();
  for (Index exit = from; exit != kNone && path.size() - start <= kLongestRoute + 1;) {
    path.push_back(exit);
    const Index entry = network_.sockets[exit].peer;
    if (entry == to) return true;
    if (switch_at(entry) == kNone) break;
    if (const auto port = planted_entry(network_.sockets[entry].device, network_.sockets[to].lid)) {
      exit = network_.owner(entry).socket(*port);
      if (exit != kNone && !carries(exit)) break;
    } else {
      exit = choose_exit(switch_at(entry), to, routing);
    }
  }
  path.resize(start);
  return false;
}

}  // namespace perfmgr::sim
