#pragma once

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// The daemon's own health, silent nodes, and the open incidents in its database.
std::vector<Series> health_series(const LiveState& state, const std::string& database);

}  // namespace perfmgr::metrics
