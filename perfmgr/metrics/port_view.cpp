#include "perfmgr/metrics/port_view.h"

#include <bitset>

namespace perfmgr::metrics {

Guid PortView::guid() const {
  return node->is_switch() || port->guid == Guid{} ? node->guid : port->guid;
}

std::optional<PortView> find_port(const Topology& topology, const Names& names, PortKey port) {
  const Node* node = topology.node(port.node);
  const Port* found = node ? node->port(port.number) : nullptr;
  if (!found) return std::nullopt;
  return PortView{&topology, &names, node, found};
}

std::vector<ExportedPort> exported_ports(const LiveState& state) {
  const Topology& topology = *state.topology;
  std::vector<ExportedPort> ports;
  ports.reserve(state.ports.size());
  const auto add = [&](const PortView& view, const PortTotals* totals) {
    if (state.exports(view.key())) ports.push_back({view, totals});
  };

  std::vector<std::bitset<256>> read(topology.nodes().size());
  for (const PortTotals& totals : state.ports) {
    if (const auto view = find_port(topology, *state.names, totals.port)) {
      read[view->node - topology.nodes().data()].set(totals.port.number);
      add(*view, &totals);
    }
  }
  for (size_t i = 0; i < read.size(); ++i) {
    const Node& node = topology.nodes()[i];
    for (const Port& port : node.ports) {
      if (!read[i][port.number]) add({&topology, state.names.get(), &node, &port}, nullptr);
    }
  }
  return ports;
}

}  // namespace perfmgr::metrics
