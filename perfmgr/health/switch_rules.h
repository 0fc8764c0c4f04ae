#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// The switches that cannot be reached, less those that another has taken the place of.
std::vector<Guid> gone_switches(const Topology& topology, const Names& names);

// Fills in the hearing's lost switches. Neighbours that were lost together share one incident.
void judge_switches(Hearing& hearing, std::span<const Guid> gone);

}  // namespace perfmgr::health
