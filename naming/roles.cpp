#include "naming/roles.h"

#include <algorithm>

namespace perfmgr::naming {
namespace {

struct Vertex {
  size_t adapters = 0;
  std::vector<size_t> neighbours;  // other switches, sorted, each once
};
using Graph = std::vector<Vertex>;

Graph switch_graph(const Topology& topology) {
  Graph graph(topology.nodes().size());
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!topology.nodes()[i].is_switch()) continue;
    auto& neighbours = graph[i].neighbours;
    for (const Port& port : topology.nodes()[i].ports) {
      const auto far = port.far_end ? topology.position(port.far_end->node) : std::nullopt;
      if (!far || *far == i) continue;
      const Node& node = topology.nodes()[*far];
      if (node.is_switch()) neighbours.push_back(*far);
      graph[i].adapters += node.type == NodeType::Adapter;
    }
    std::ranges::sort(neighbours);
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  }
  return graph;
}

// A switch with a few hosts among switches with many is above them.
bool is_leaf(const Vertex& vertex, const Graph& graph) {
  const size_t fuller = std::ranges::count_if(vertex.neighbours, [&](size_t neighbour) {
    return graph[neighbour].adapters >= 3 * vertex.adapters;
  });
  return vertex.adapters > 0 && (fuller < 2 || fuller * 3 < vertex.neighbours.size());
}

// In a torus, hypercube or dragonfly, switches with hosts are cabled mostly to one another.
bool is_tree(const Graph& graph, const std::vector<Role>& roles) {
  size_t all = 0, sideways = 0;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (roles[i] != Role::Leaf) continue;
    all += graph[i].neighbours.size();
    for (const size_t neighbour : graph[i].neighbours) sideways += roles[neighbour] == Role::Leaf;
  }
  constexpr size_t kOnePair = 2;
  return sideways <= kOnePair || sideways * 2 <= all;
}

// Cores join spines of different pods, whereas a leaf's spines all serve the other leaves too.
bool is_cabled_like_a_leaf(const Vertex& vertex, const Graph& graph,
                           const std::vector<Role>& roles) {
  return std::ranges::any_of(graph[vertex.neighbours[0]].neighbours, [&](size_t sibling) {
    return roles[sibling] == Role::Leaf &&
           std::ranges::includes(graph[sibling].neighbours, vertex.neighbours);
  });
}

}  // namespace

std::vector<Role> switch_roles(const Topology& topology) {
  const Graph graph = switch_graph(topology);
  std::vector<Role> roles(graph.size(), Role::Other);
  for (size_t i = 0; i < graph.size(); ++i) {
    if (is_leaf(graph[i], graph)) roles[i] = Role::Leaf;
  }
  if (!is_tree(graph, roles)) return std::vector(graph.size(), Role::Other);

  const auto is_above = [&](size_t i, Role lower) {
    return roles[i] == Role::Other &&
           std::ranges::any_of(graph[i].neighbours, [&](size_t n) { return roles[n] == lower; });
  };
  for (size_t i = 0; i < graph.size(); ++i) {
    if (is_above(i, Role::Leaf)) roles[i] = Role::Spine;
  }
  const std::vector<Role> by_hosts = roles;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!is_above(i, Role::Spine) || graph[i].neighbours.size() < 2) continue;
    roles[i] = is_cabled_like_a_leaf(graph[i], graph, by_hosts) ? Role::Leaf : Role::Core;
  }
  return roles;
}

}  // namespace perfmgr::naming
