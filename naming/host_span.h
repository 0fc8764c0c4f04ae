#pragma once

#include <string>
#include <vector>

namespace perfmgr::naming {

// A short label for the hosts on a switch: the largest run among them, as "node[001-018]". Hosts
// outside the run are left out and small gaps are ignored, since some host is always off.
std::string host_span(std::vector<std::string> hosts);

}  // namespace perfmgr::naming
