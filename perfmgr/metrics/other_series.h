#pragma once

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/metrics/selection.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// All that is chosen besides the PortFamily series: the groups `health` and `details`.
std::vector<Series> other_series(const LiveState& state, const Selection& selection,
                                 const std::string& database);

}  // namespace perfmgr::metrics
