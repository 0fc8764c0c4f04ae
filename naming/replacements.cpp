#include "naming/replacements.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "naming/description.h"
#include "naming/unique_names.h"

namespace perfmgr::naming {
namespace {

// The node that is now at the other end of a switch port or a host's.
const Node* plugged_into(const Topology& topology, PortKey key) {
  const Port* port = topology.port(key);
  const Node* node =
      port && port->up() && port->far_end ? topology.node(port->far_end->node) : nullptr;
  return node && node->present ? node : nullptr;
}

const Node* switch_in_place_of(const Node& gone, const Topology& topology) {
  std::map<Guid, size_t> taken_over;
  size_t cables_in_use = 0;
  for (const Port& port : gone.ports) {
    const Node* successor = port.far_end ? plugged_into(topology, *port.far_end) : nullptr;
    if (!successor) continue;
    ++cables_in_use;
    if (successor->is_switch()) ++taken_over[successor->guid];
  }
  for (const auto& [guid, shared] : taken_over) {
    const Node* successor = topology.node(guid);
    const size_t its_cables = std::ranges::count_if(successor->ports, &Port::up);
    // Hosts may still be off, but a cable or two prove nothing.
    const bool enough = shared * 3 >= gone.ports.size();
    if (enough && shared * 2 > cables_in_use && shared * 2 > its_cables) return successor;
  }
  return nullptr;
}

bool has_description_of(const Node& successor, const Node& gone, const Names& names) {
  const NodeName& old_name = names.at(gone.guid);
  const std::string asked = described_name(successor);
  // A factory description says nothing of who the host is, so it cannot earn a host's name.
  if (asked.empty()) {
    return successor.description == gone.description && old_name.host.empty() &&
           names.at(successor.guid).automatic.empty();
  }
  const std::string& own = names.at(successor.guid).automatic;
  if (lower_case(asked) == lower_case(own)) return false;
  return asked == described_name(gone) || lower_case(asked) == lower_case(old_name.automatic);
}

const Node* endpoint_in_place_of(const Node& gone, const Topology& topology, const Names& names) {
  for (const Port& port : gone.ports) {
    if (!port.far_end) continue;
    const PortKey place{successor_of(names, port.far_end->node), port.far_end->number};
    const Node* successor = plugged_into(topology, place);
    if (successor && successor->type == gone.type && has_description_of(*successor, gone, names))
      return successor;
  }
  return nullptr;
}

Event pass_on(const Node& gone, const Node& successor, Names& names, Time now) {
  NodeName& old_name = names.at(gone.guid);
  NodeName& new_name = names.at(successor.guid);
  new_name.automatic = old_name.automatic;
  new_name.automatic_source = NameSource::Inherited;
  new_name.host = old_name.host;
  old_name.replaced_by = successor.guid;
  return replacement_event(gone, successor, now);
}

}  // namespace

Event replacement_event(const Node& gone, const Node& successor, Time time) {
  return {time, EventKind::Replaced, PortKey{successor.guid, 0}, PortKey{gone.guid, 0},
          fmt::format("{} {} took the place of {}", to_string(successor.type),
                      to_string(successor.guid), to_string(gone.guid))};
}

std::vector<Event> pass_on_names(const Topology& topology, Names& names, Time now) {
  std::vector<const Node*> gone;
  for (const Node& node : topology.nodes()) {
    NodeName& name = names.at(node.guid);
    // A replaced node that comes back needs a new name: its successor has the old one.
    if (node.present && name.replaced_by) name = {};
    if (!node.present && !name.replaced_by && !name.automatic.empty()) gone.push_back(&node);
  }
  // Switches first: their ports are the places of the others. Then hosts before the nameless.
  std::ranges::sort(gone, {}, [&](const Node* node) {
    return std::tuple(!node->is_switch(), names.at(node->guid).host.empty(), node->guid);
  });
  std::vector<Event> events;
  for (const Node* node : gone) {
    const Node* successor = node->is_switch() ? switch_in_place_of(*node, topology)
                                              : endpoint_in_place_of(*node, topology, names);
    if (!successor) continue;
    events.push_back(pass_on(*node, *successor, names, now));
  }
  return events;
}

}  // namespace perfmgr::naming
