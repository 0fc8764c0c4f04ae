#pragma once

#include "fabric/incident.h"
#include "perfmgr/commands/input.h"

// What the command line points at. These throw UsageError.
namespace perfmgr::ctl {

Topology latest_topology(commands::Input& input);

// Ports, and whole nodes as port 0, with any that they have replaced. Nodes that are gone can be
// selected too.
std::vector<PortKey> selected(commands::Input& input);

// The one that --incident names; none if a selector is given instead.
std::optional<Incident> chosen_incident(commands::Input& input);

std::string typed_selector(const Arguments& arguments);

// Those that were typed the same, or else that cover nothing beyond the selection.
std::vector<Silence> chosen_silences(commands::Input& input, std::vector<Silence> silences);

}  // namespace perfmgr::ctl
