#include "fabric/topology.h"

#include <algorithm>
#include <array>
#include <utility>

namespace perfmgr {

std::string_view to_string(NodeType type) {
  constexpr std::array kNames{"adapter", "switch", "router", "aggregation"};
  return kNames.at(static_cast<size_t>(type));
}

std::string_view to_string(PortState state) {
  constexpr std::array kNames{"down", "init", "armed", "active"};
  return kNames.at(static_cast<size_t>(state));
}

const Port* Node::port(uint8_t number) const {
  // Mostly no port before it is missing.
  if (number - 1U < ports.size() && ports[number - 1].number == number) return &ports[number - 1];
  const auto found = std::ranges::lower_bound(ports, number, {}, &Port::number);
  return found != ports.end() && found->number == number ? &*found : nullptr;
}

Port* Node::port(uint8_t number) { return const_cast<Port*>(std::as_const(*this).port(number)); }

Port& Node::set_port(const Port& port) {
  const auto place = std::ranges::lower_bound(ports, port.number, {}, &Port::number);
  if (place != ports.end() && place->number == port.number) return *place = port;
  return *ports.insert(place, port);
}

Node& Topology::set_node(Node node) {
  const auto [entry, added] = positions_.try_emplace(node.guid, nodes_.size());
  if (added) return nodes_.emplace_back(std::move(node));
  return nodes_[entry->second] = std::move(node);
}

std::optional<size_t> Topology::position(Guid guid) const {
  const auto found = positions_.find(guid);
  if (found == positions_.end()) return {};
  return found->second;
}

const Node* Topology::node(Guid guid) const {
  const auto found = position(guid);
  return found ? &nodes_[*found] : nullptr;
}

Node* Topology::node(Guid guid) { return const_cast<Node*>(std::as_const(*this).node(guid)); }

const Port* Topology::port(PortKey key) const {
  const Node* owner = node(key.node);
  return owner ? owner->port(key.number) : nullptr;
}

Port* Topology::port(PortKey key) { return const_cast<Port*>(std::as_const(*this).port(key)); }

bool Topology::operator==(const Topology& other) const {
  return origin == other.origin && nodes_.size() == other.nodes_.size() &&
         std::ranges::all_of(nodes_, [&](const Node& own) {
           const Node* theirs = other.node(own.guid);
           return theirs && *theirs == own;
         });
}

}  // namespace perfmgr
