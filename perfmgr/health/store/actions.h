#pragma once

#include <span>

#include "fabric/incident.h"
#include "fabric/topology.h"

namespace perfmgr::storage {
class Database;
}

// What an operator changes, with or without a daemon. Each is one transaction. Targets are ports,
// and whole nodes as port 0.
namespace perfmgr::health {

// The targets and the far ends of their cables, which stay when a device is swapped for another.
std::vector<PortKey> with_far_ends(const Topology& topology, std::span<const PortKey> targets);

// Gives the silence its id, and returns the open incidents that it covers or will cover.
std::vector<Incident> start_silence(storage::Database& database, Silence& silence, Time now);

void end_silences(storage::Database& database, std::span<const Silence> silences, Time now);

struct Accepted {
  std::vector<Incident> closed;
  size_t pending = 0;  // links and switches whose state had not yet become an incident
};

// Takes the state of the cables and switches as intended until it changes, forgets their errors
// so far, and closes their incidents.
Accepted accept(storage::Database& database, const Topology& topology,
                std::span<const PortKey> targets, Time now);

}  // namespace perfmgr::health
