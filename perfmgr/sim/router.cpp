#include "perfmgr/sim/router.h"

#include <algorithm>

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
  distances_.assign(switches, {});
  turns_.resize(switches);
}

void Router::set_favoured(Index socket, bool favoured) {
  favoured_.erase(socket);
  if (favoured) favoured_.insert(socket);
}

const std::vector<uint8_t>& Router::distances_to(Index target) {
  std::vector<uint8_t>& distances = distances_[target];
  if (!distances.empty()) return distances;
  distances.assign(trunks_.size(), kUnreachable);
  distances[target] = 0;
  std::vector<Index> queue{target};
  for (size_t next = 0; next < queue.size() && queue.size() < trunks_.size(); ++next) {
    const uint8_t further = distances[queue[next]] + 1;
    if (further > kLongestRoute) break;
    for (const Trunk& trunk : trunks_[queue[next]]) {
      if (distances[trunk.far_switch] != kUnreachable) continue;
      distances[trunk.far_switch] = further;
      queue.push_back(trunk.far_switch);
    }
  }
  return distances;
}

void Router::find_choices(Index at, const std::vector<uint8_t>& distances) {
  choices_.clear();
  for (const Trunk& trunk : trunks_[at]) {
    if (distances[trunk.far_switch] >= distances[at]) continue;
    if (favoured_.contains(trunk.socket)) return choices_.assign(1, trunk);
    choices_.push_back(trunk);
  }
}

bool Router::route(Index from, Index to, Routing routing, std::vector<Index>& path) {
  if (from == to || !carries(from) || !carries(to)) return false;
  const Index last = network_.sockets[to].peer;
  if (last == from) {
    path.push_back(from);
    return true;
  }
  Index at = switch_at(network_.sockets[from].peer);
  const Index target = switch_at(last);
  if (at == kNone || target == kNone) return false;
  const std::vector<uint8_t>& distances = distances_to(target);
  if (distances[at] == kUnreachable) return false;

  path.push_back(from);
  for (size_t digits = destination_numbers_[last]; at != target;) {
    find_choices(at, distances);
    const size_t count = choices_.size();
    const bool takes_turns = routing == Routing::Adaptive && count > 1;
    const Trunk& chosen = choices_[(takes_turns ? turns_[at]++ : digits) % count];
    digits /= count;
    path.push_back(chosen.socket);
    at = chosen.far_switch;
  }
  path.push_back(last);
  return true;
}

}  // namespace perfmgr::sim
