#pragma once

#include "fabric/ledger.h"
#include "fabric/names.h"
#include "perfmgr/health/subject.h"

namespace perfmgr::health {

// A shell script of perfquery commands that clears the stuck error counters and no others, on all
// cables or only the chosen ones.
std::string clear_script(const Ledger& ledger, const Topology& topology, const Names& names,
                         const std::optional<Targets>& chosen);

}  // namespace perfmgr::health
