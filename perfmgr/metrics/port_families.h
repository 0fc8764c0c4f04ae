#pragma once

#include "perfmgr/metrics/port_view.h"
#include "perfmgr/metrics/selection.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// How one series is made for each switch port, or for each adapter port. Neighbours in the list
// may share a name, and differ in a label.
struct PortFamily {
  std::string name;
  std::string help;
  Type type = Type::Gauge;  // a counter's value is as of the port's reading
  Group group{};
  bool for_switches = false;
  bool has_port_label = true;  // all have `guid`
  Counter counter{};
  // None where the series does not exist, which is how "unknown" is said.
  std::optional<double> (*value)(Counter, const PortView&, const PortTotals&) = nullptr;
  // Those besides `guid` and `port`, for a series that exists; null if there are none.
  Labels (*labels)(Counter, const PortView&) = nullptr;
};

// "infiniband_switch_" or "infiniband_hca_".
std::string_view name_prefix(bool for_switches);

std::vector<PortFamily> port_families(const Selection& selection);

}  // namespace perfmgr::metrics
