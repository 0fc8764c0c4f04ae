#include "perfmgr/cabling/layout.h"

#include <fmt/core.h>

#include "base/text.h"
#include "fabric/tier.h"
#include "naming/description.h"
#include "naming/numbered.h"

namespace perfmgr::cabling {
namespace {

// "MF0;core1:MCS8500" for "MF0;core1:MCS8500/L03/U1". Boxes that nobody has named may share it.
std::string_view chassis_in(const Node& node) {
  const std::string_view box = naming::box_in(node.description);
  return box.substr(0, box.find('/', box.rfind(':')));
}

}  // namespace

Layout::Layout(const Topology& whole, const Names& given)
    : topology(whole),
      names(given),
      tiers(perfmgr::tiers(whole)),
      tree(is_tree(whole, tiers)),
      cables(perfmgr::cables(whole)) {
  for (const Node& node : whole.nodes()) {
    uint16_t& model = models.emplace_back(node.device_id);
    if (model != 0 || !node.is_switch()) continue;
    for (const Port& port : node.ports) model = std::max(model, uint16_t(port.rate.speed));
  }
  std::erase_if(cables, [&](const Cable& cable) {
    return !linked_to(cable.near) || cable.far->node->type == NodeType::AggregationNode;
  });
}

std::optional<CableEnd> Layout::linked_to(CableEnd end) const {
  const auto far = end.node->present && end.port->up() ? far_end_of(topology, end) : std::nullopt;
  return far && far->node->present ? far : std::nullopt;
}

std::string_view Layout::host_name(const Node& node) const {
  const auto found = names.find(node.guid);
  return found == names.end() || !in_host(node.type) ? std::string_view() : found->second.host;
}

std::string Layout::name(PortKey port) const {
  return port.number == 0 ? name_of(names, port.node) : name_of(names, port);
}

std::string_view Layout::adapter_name(const Node& node) const {
  if (host_name(node).empty()) return {};
  const std::string_view name = names.at(node.guid).automatic;
  return trim(name.substr(naming::first_word(name).size()));
}

bool is_internal(const Cable& cable) {
  const Node &near = *cable.near.node, &far = *cable.far->node;
  if (&near == &far || in_host(far.type)) return false;
  if (near.system_guid != Guid{} && near.system_guid == far.system_guid) return true;
  return !chassis_in(near).empty() && chassis_in(near) == chassis_in(far) &&
         near.description != far.description;
}

std::string adapter_key(std::string_view adapter_name) {
  const std::string name = lower_case(adapter_name);
  for (const auto& [prefix, first] : {std::pair("hca-", 1U), {"mlx4_", 0U}, {"mlx5_", 0U}}) {
    if (!name.starts_with(prefix)) continue;
    const auto number = naming::parse_number(name.substr(std::string_view(prefix).size()));
    if (number && *number >= first) return fmt::format("mlx_{}", *number - first);
  }
  return name;
}

}  // namespace perfmgr::cabling
