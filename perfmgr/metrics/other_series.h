#pragma once

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/metrics/selection.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// All that is chosen besides the PortFamily and equipment series: the groups `health` and
// `details`.
std::vector<Series> other_series(const LiveState& state, const Selection& selection,
                                 const std::string& database);

// The counters that are read beside the sweep: PerfMgt's for Group::Details, the rest for Phy.
void visit_details(const LiveState& state, bool for_switches, Group group,
                   const SeriesVisitor& visit);

}  // namespace perfmgr::metrics
