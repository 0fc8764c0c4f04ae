#pragma once

#include "fabric/incident.h"
#include "fabric/names.h"

// Incidents in words, with the names that their nodes have now.
namespace perfmgr::health {

// The evidence of a link that was down, and whose cable is no longer at fault.
inline constexpr std::string_view kBackInInit =
    "the link is back only as far as Init, and carries no data until the subnet manager makes it "
    "active";

// The nodes whose names the words need.
std::vector<Guid> nodes_in(const Incident& incident);

// "leaf07:12 <-> node001 mlx5_0:1", "switch leaf07", "the fabric" or "the monitor".
std::string where(const Incident& incident, const Names& names);

// The worst finding of each rule at each port, the main one first.
std::vector<const Finding*> main_findings(const Incident& incident);

// What was seen, in a sentence or two.
std::string evidence(const Incident& incident, const Finding& finding, const Names& names);
// The same for all its main findings.
std::string evidence(const Incident& incident, const Names& names);

// What to try.
std::string advice(const Incident& incident, const Names& names);

}  // namespace perfmgr::health
