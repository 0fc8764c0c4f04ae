#include "tests/naming/site.h"

#include <fmt/core.h>

#include "naming/selector.h"

namespace perfmgr::test {

Guid Site::add(NodeType type, std::string description) {
  const Guid guid{0x0002c90300000000 + 16 * (topology.nodes().size() + 1)};
  topology.set_node(
      {.guid = guid, .system_guid = guid, .type = type, .description = std::move(description)});
  return guid;
}

Guid Site::add_switch(std::string description) {
  return add(NodeType::Switch, std::move(description));
}

Guid Site::add_host(std::string description, PortKey place) {
  const Guid host = add(NodeType::Adapter, std::move(description));
  cable({host, 1}, place);
  return host;
}

void Site::cable(PortKey a, PortKey b) {
  for (const auto& [near, far] : {std::pair(a, b), std::pair(b, a)}) {
    Node& node = *topology.node(near.node);
    if (const Port* old = node.port(near.number); old && old->up()) {
      topology.port(*old->far_end)->state = PortState::Down;
    }
    node.present = true;
    node.set_port({.number = near.number,
                   .state = PortState::Active,
                   .lid = Lid(*topology.position(near.node) + 1),
                   .guid = Guid{raw(near.node) + (node.is_switch() ? 0 : near.number)},
                   .far_end = far});
  }
}

void Site::cable(Guid a, Guid b) { cable({a, free_port(a)}, {b, free_port(b)}); }

uint8_t Site::free_port(Guid node) const {
  const auto& ports = topology.node(node)->ports;
  return ports.empty() ? 1 : ports.back().number + 1;
}

void Site::switch_off(Guid node) {
  topology.node(node)->present = false;
  for (Port& port : topology.node(node)->ports) {
    if (port.up()) topology.port(*port.far_end)->state = port.state = PortState::Down;
  }
}

void Site::describe(Guid node, std::string description) {
  topology.node(node)->description = std::move(description);
}

Guid Site::replace(Guid node, std::string description) {
  const Node old = *topology.node(node);
  switch_off(node);
  const Guid heir = add(old.type, std::move(description));
  for (const Port& port : old.ports) {
    if (port.up()) cable({heir, port.number}, *port.far_end);
  }
  return heir;
}

void Site::rename() {
  naming::Naming naming = naming::assign_names(topology, names, map, Time(), &named);
  named = topology;
  names = std::move(naming.names);
  events = std::move(naming.events);
}

std::set<std::string> Site::switch_names() const {
  std::set<std::string> found;
  for (const Node& node : topology.nodes()) {
    if (node.is_switch()) found.insert(name(node.guid));
  }
  return found;
}

std::vector<std::string> Site::select(std::string_view selector) const {
  std::vector<std::string> found;
  for (const auto& [node, port] : naming::select(selector, list_nodes(topology), names)) {
    found.push_back(port ? name_of(names, PortKey{node, *port}) : name(node));
  }
  return found;
}

std::vector<Guid> Site::select_nodes(std::string_view selector) const {
  std::vector<Guid> found;
  for (const auto& each : naming::select(selector, list_nodes(topology), names))
    found.push_back(each.node);
  return found;
}

Tree::Tree(unsigned leaf_count, unsigned spine_count) {
  for (unsigned i = 0; i < spine_count; ++i) spines.push_back(add_switch());
  for (unsigned i = 0; i < leaf_count; ++i) {
    const Guid leaf = leaves.emplace_back(add_switch());
    for (uint8_t port = 1; port <= 4; ++port) {
      hosts.push_back(add_host(fmt::format("node{:03} mlx5_0", hosts.size() + 1), {leaf, port}));
    }
    for (const Guid spine : spines) cable(leaf, spine);
  }
  rename();
}

}  // namespace perfmgr::test
