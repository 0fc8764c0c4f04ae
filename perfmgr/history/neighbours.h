#pragma once

#include "fabric/host.h"
#include "perfmgr/history/selection.h"

namespace perfmgr::history {

// The selected nodes and those that they are cabled to, at one time. It may have others too.
Topology with_neighbours(Source& source, const Selected& selected, Time at);

// The selected hosts in such a topology, each with its selected rails.
std::vector<Host> selected_hosts(const Topology& topology, const Selected& selected);

}  // namespace perfmgr::history
