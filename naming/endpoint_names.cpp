#include <fmt/core.h>

#include <algorithm>

#include "naming/cabling_names.h"

namespace perfmgr::naming {
namespace {

// The switch port that it hangs on; for choice, by a link that is up.
std::optional<PortKey> place_of(const Node& node, const Topology& topology) {
  std::optional<PortKey> place;
  for (const Port& port : node.ports) {
    const Node* far = port.far_end ? topology.node(port.far_end->node) : nullptr;
    if (!far || !far->is_switch()) continue;
    if (port.up()) return port.far_end;
    if (!place) place = port.far_end;
  }
  return place;
}

std::string name_at(PortKey place, NodeType type, std::string_view switch_name) {
  if (type == NodeType::AggregationNode) return fmt::format("{}-agg", switch_name);
  return fmt::format("{}-p{}{}", switch_name, place.number,
                     type == NodeType::Router ? "-router" : "");
}

bool is_after_a_renamed_switch(const Node& node, const Topology& topology, const Names& stored,
                               const UniqueNames& names) {
  const NodeName& name = names[node.guid];
  if (name.automatic_source == NameSource::Description || !name.host.empty()) return false;
  const auto place = place_of(node, topology);
  const auto before = place ? stored.find(place->node) : stored.end();
  return before != stored.end() && before->second.text() != names[place->node].text() &&
         name.automatic.starts_with(before->second.text() + "-");
}

}  // namespace

void name_endpoints(const Topology& topology, const Names& stored, UniqueNames& names) {
  std::vector<const Node*> nameless;
  for (const Node& node : topology.nodes()) {
    if (node.is_switch() || names[node.guid].replaced_by) continue;
    if (is_after_a_renamed_switch(node, topology, stored, names)) names.release(node.guid);
    if (!names.has_name(node.guid)) nameless.push_back(&node);
  }
  std::ranges::sort(nameless, {},
                    [](const Node* node) { return std::pair(!node->present, node->guid); });
  for (const Node* node : nameless) {
    const auto place = place_of(*node, topology);
    names.give_like(node->guid, place ? name_at(*place, node->type, names[place->node].text())
                                      : fmt::format("{}-{:06x}", to_string(node->type),
                                                    raw(node->guid) & 0xffffff));
  }
}

}  // namespace perfmgr::naming
