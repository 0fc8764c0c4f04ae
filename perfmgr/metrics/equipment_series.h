#pragma once

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/metrics/selection.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// The groups `phy`, `modules` and `devices`. A large fabric has a million of these series, so they
// are given one at a time. No transaction is open meanwhile.
void visit_equipment_series(const LiveState& state, const Selection& selection,
                            const std::string& database, const SeriesVisitor& visit);

}  // namespace perfmgr::metrics
