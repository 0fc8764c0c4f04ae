#include "fabric/tier.h"

#include <algorithm>
#include <unordered_set>

#include "fabric/host.h"

namespace perfmgr {
namespace {

// A switch, at its position in the topology. Other nodes have an empty entry.
struct Vertex {
  Guid chassis{};
  size_t adapters = 0;
  std::vector<size_t> neighbours;  // other switches, sorted, each once
};
using Graph = std::vector<Vertex>;
using Tiers = std::vector<unsigned>;

Graph switch_graph(const Topology& topology) {
  const auto nodes = topology.nodes();
  Graph graph(nodes.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!nodes[i].is_switch()) continue;
    graph[i].chassis = nodes[i].system_guid == Guid{} ? nodes[i].guid : nodes[i].system_guid;
    auto& neighbours = graph[i].neighbours;
    for (const Port& port : nodes[i].ports) {
      const auto far = port.far_end ? topology.position(port.far_end->node) : std::nullopt;
      if (!far || *far == i) continue;
      if (nodes[*far].is_switch()) neighbours.push_back(*far);
      graph[i].adapters += in_host(nodes[*far].type);
    }
    std::ranges::sort(neighbours);
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  }
  return graph;
}

// Puts the switches that pass the test in tier 1, and the others by their distance from those.
Tiers distances(const Graph& graph, const auto& is_leaf) {
  Tiers tier(graph.size());
  std::vector<size_t> queue;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (!is_leaf(i)) continue;
    tier[i] = kLeafTier;
    queue.push_back(i);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const size_t to : graph[queue[next]].neighbours) {
      if (tier[to] != 0) continue;
      tier[to] = tier[queue[next]] + 1;
      queue.push_back(to);
    }
  }
  return tier;
}

// A core with a few hosts is cabled like one with none, to spines that have no full leaf in common.
bool is_core_with_hosts(const Vertex& vertex, const Graph& graph) {
  if (vertex.neighbours.size() < 2) return false;
  const bool has_bare_twin =
      std::ranges::any_of(graph[vertex.neighbours.front()].neighbours, [&](size_t other) {
        return graph[other].adapters == 0 && graph[other].neighbours == vertex.neighbours;
      });
  std::unordered_set<size_t> full_leaves;
  return has_bare_twin && std::ranges::all_of(vertex.neighbours, [&](size_t spine) {
           const size_t before = full_leaves.size();
           for (const size_t leaf : graph[spine].neighbours) {
             if (graph[leaf].adapters < 3 * vertex.adapters) continue;
             if (!full_leaves.insert(leaf).second) return false;
           }
           return full_leaves.size() > before;
         });
}

// Management and storage hosts are often plugged into spines. Such a spine has far fewer hosts than
// the switches around it, or else is cabled to far more switches with hosts than any of those is.
std::vector<bool> leaves_with_hosts(const Graph& graph) {
  std::vector<size_t> with_hosts(graph.size());  // among each switch's neighbours
  for (size_t i = 0; i < graph.size(); ++i) {
    for (const size_t other : graph[i].neighbours) with_hosts[i] += graph[other].adapters > 0;
  }
  std::vector<bool> leaves(graph.size());
  for (size_t i = 0; i < graph.size(); ++i) {
    if (graph[i].adapters == 0) continue;
    size_t fuller = 0, less_connected = 0;
    for (const size_t other : graph[i].neighbours) {
      fuller += graph[other].adapters >= 3 * graph[i].adapters;
      less_connected += graph[other].adapters > 0 && 2 * with_hosts[other] <= with_hosts[i];
    }
    const bool has_few_hosts = fuller >= 2 && 3 * fuller >= graph[i].neighbours.size();
    const bool is_hub = with_hosts[i] >= 3 && less_connected == with_hosts[i];
    leaves[i] = !has_few_hosts && !is_hub && !is_core_with_hosts(graph[i], graph);
  }
  return leaves;
}

bool leaves_lead_upward(const Graph& graph, std::span<const unsigned> tier) {
  size_t adapters = 0, all = 0, sideways = 0;
  for (size_t i = 0; i < graph.size(); ++i) {
    if (tier[i] != kLeafTier) continue;
    adapters += graph[i].adapters;
    all += graph[i].neighbours.size();
    for (const size_t other : graph[i].neighbours) sideways += tier[other] == kLeafTier;
  }
  constexpr size_t kOnePair = 2;
  return adapters > 0 && (sideways <= kOnePair || 2 * sideways <= all);
}

// A core joins the spines of different pods, whereas all of a leaf's spines serve some other leaf
// too. So may a director's boards, but its own top boards are in their chassis and that leaf is
// not.
bool shares_spines_with_a_leaf(const Vertex& vertex, const Graph& graph, const Tiers& tier) {
  const Vertex& spine = graph[vertex.neighbours.front()];
  return std::ranges::any_of(spine.neighbours, [&](size_t leaf) {
    return tier[leaf] == kLeafTier &&
           (vertex.chassis != spine.chassis || graph[leaf].chassis == spine.chassis) &&
           std::ranges::includes(graph[leaf].neighbours, vertex.neighbours);
  });
}

// Below a director, each edge switch has its own choice of boards. An empty one is told from the
// director's top boards by being outside the chassis, or by reaching as few boards as a leaf does.
bool is_below_a_director(const Vertex& vertex, const Graph& graph, const Tiers& tier) {
  return std::ranges::all_of(vertex.neighbours, [&](size_t board) {
    bool outside = false, has_wider_core = false, has_as_wide_a_leaf = false;
    for (const size_t other : graph[board].neighbours) {
      const size_t width = graph[other].neighbours.size();
      if (tier[other] == kLeafTier) has_as_wide_a_leaf |= width >= vertex.neighbours.size();
      if (tier[other] != kCoreTier) continue;
      outside |= graph[other].chassis == graph[board].chassis;
      has_wider_core |= width >= 2 * vertex.neighbours.size();
    }
    return vertex.chassis != graph[board].chassis &&
           (outside || (has_wider_core && has_as_wide_a_leaf));
  });
}

Tiers tiers_of_switches(const Graph& graph) {
  const std::vector<bool> leaves = leaves_with_hosts(graph);
  Tiers tier = distances(graph, [&](size_t i) { return leaves[i]; });
  if (!leaves_lead_upward(graph, tier)) {
    return distances(graph, [&](size_t i) { return graph[i].adapters > 0; });
  }
  // By distance alone, a leaf with no hosts is as high as a core.
  for (const auto is_empty_leaf : {shares_spines_with_a_leaf, is_below_a_director}) {
    tier = distances(graph, [&](size_t i) {
      return tier[i] == kLeafTier || (tier[i] == kCoreTier && is_empty_leaf(graph[i], graph, tier));
    });
  }
  return tier;
}

}  // namespace

std::vector<unsigned> tiers(const Topology& topology) {
  Tiers tier = tiers_of_switches(switch_graph(topology));
  for (size_t i = 0; i < tier.size(); ++i) {
    if (topology.nodes()[i].is_switch() && tier[i] == 0) tier[i] = kLeafTier;
  }
  return tier;
}

bool is_tree(const Topology& topology, std::span<const unsigned> tiers) {
  return leaves_lead_upward(switch_graph(topology), tiers);
}

bool is_upper_end(const Topology& topology, std::span<const unsigned> tiers, CableEnd end,
                  CableEnd other) {
  const auto tier = [&](CableEnd of) { return tiers[of.node - topology.nodes().data()]; };
  return tier(end) == tier(other) ? owns_link(end, other) : tier(end) > tier(other);
}

}  // namespace perfmgr
