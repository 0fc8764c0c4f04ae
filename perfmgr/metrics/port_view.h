#pragma once

#include <optional>

#include "perfmgr/metrics/live_state.h"

namespace perfmgr::metrics {

// A port in the fabric. It points into a topology and its names.
struct PortView {
  const Topology* topology;
  const Names* names;
  const Node* node;
  const Port* port;

  PortKey key() const { return {node->guid, port->number}; }
  // The `guid` label: a switch's own, or that of an adapter's port.
  Guid guid() const;
};

std::optional<PortView> find_port(const Topology& topology, const Names& names, PortKey port);

struct ExportedPort {
  PortView view;
  const PortTotals* totals;  // null if it has never been read
};

// The ports that are this daemon's to export, down ones too, in the order of `state.ports` and then
// those never read. The result points into `state`.
std::vector<ExportedPort> exported_ports(const LiveState& state);

}  // namespace perfmgr::metrics
