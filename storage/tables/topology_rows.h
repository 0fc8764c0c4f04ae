#pragma once

#include "fabric/names.h"
#include "storage/codec/blob.h"
#include "storage/database.h"

// What the writer and the reader of topologies agree on.
namespace perfmgr::storage {

// These give 0 if there is none at all.
int64_t latest_topology(Database& database);
// The last at or before that time, or else the first.
int64_t topology_in_force(Database& database, Time at);

Bytes pack_addresses(std::span<const PortAddress> addresses);
// Adds those that are not there yet.
void unpack_addresses(ByteView bytes, std::vector<PortAddress>& addresses);

uint64_t pack_rate_choices(const Port& port);
void unpack_rate_choices(uint64_t packed, Port& port);

}  // namespace perfmgr::storage
