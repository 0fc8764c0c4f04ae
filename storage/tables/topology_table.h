#pragma once

#include "fabric/names.h"
#include "storage/database.h"
#include "storage/query.h"

// The tables `topologies`, `nodes` and `links`. Each change makes a numbered topology, and rows
// last from one number to another, so that a clock that steps cannot confuse their order.
namespace perfmgr::storage {

// To be called in every sweep, with the same object twice if nothing has changed. Topologies are
// in merged form, so `after` has every node and port of `before`.
void write_topology(Database& database, Time now, const Topology& before, const Topology& after);

Topology read_topology(Database& database, Time at);
Topology read_topology(Database& database, Time at, std::span<const Guid> nodes);
std::vector<NodeListing> read_nodes(Database& database, Period period, const NodeFilter& filter);

void purge_topologies(Database& database, Time before);

}  // namespace perfmgr::storage
