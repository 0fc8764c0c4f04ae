#pragma once

#include <functional>
#include <span>

#include "perfmgr/metrics/live_state.h"
#include "perfmgr/metrics/selection.h"
#include "perfmgr/metrics/series.h"

namespace perfmgr::metrics {

// Writes the ports' series, `others` and whatever `more` gives in Prometheus's text format, a piece
// at a time.
void write_exposition(const LiveState& state, const Selection& selection,
                      std::span<const Series> others,
                      const std::function<void(std::string_view)>& write,
                      const std::function<void(const SeriesVisitor&)>& more = {});

}  // namespace perfmgr::metrics
