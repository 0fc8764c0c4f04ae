#include "perfmgr/commands/topology/graphviz.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "fabric/tier.h"

namespace perfmgr::commands {
namespace {

// Graphviz reads backslash escapes and HTML entities even inside quotes.
std::string label(std::string_view name) {
  std::string text;
  for (const char c : printable(name)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
    if (c == '&') text += "amp;";
  }
  return text;
}

std::string node_lines(const Topology& topology, const Names& names,
                       std::span<const unsigned> tier) {
  std::map<unsigned, std::string, std::greater<>> ranks;
  for (size_t i = 0; i < tier.size(); ++i) {
    const Node& node = topology.nodes()[i];
    ranks[tier[i]] += fmt::format(
        "    \"{}\" [label=\"{}\"{}{}];\n", to_string(node.guid), label(name_of(names, node.guid)),
        node.is_switch() ? ", shape=box" : "", node.present ? "" : ", style=dashed");
  }
  std::string text;
  for (const auto& rank : ranks) text += "  {\n    rank=same;\n" + rank.second + "  }\n";
  return text;
}

std::string edge_lines(const Topology& topology, std::span<const unsigned> tier) {
  // The upper node, the lower, whether the cables are up, and their rate.
  std::map<std::tuple<Guid, Guid, bool, std::string>, size_t> bundles;
  for (const Cable& cable : cables(topology)) {
    CableEnd upper = cable.near, lower = *cable.far;
    if (!is_upper_end(topology, tier, upper, lower)) std::swap(upper, lower);
    ++bundles[{upper.node->guid, lower.node->guid, upper.port->up(), to_string(upper.port->rate)}];
  }
  std::string text;
  for (const auto& [bundle, count] : bundles) {
    const auto& [upper, lower, up, rate] = bundle;
    text += fmt::format("  \"{}\" -- \"{}\" [label=\"{}{}\"{}];\n", to_string(upper),
                        to_string(lower), count > 1 ? fmt::format("{} of ", count) : "", rate,
                        up ? "" : ", style=dashed, color=red");
  }
  return text;
}

}  // namespace

std::string format_graphviz(const Topology& topology, const Names& names) {
  const std::vector<unsigned> tier = tiers(topology);
  return "graph fabric {\n  ranksep=2;\n  edge [fontsize=8];\n" +
         node_lines(topology, names, tier) + edge_lines(topology, tier) + "}\n";
}

}  // namespace perfmgr::commands
