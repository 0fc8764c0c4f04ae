#pragma once

#include <optional>
#include <vector>

#include "fabric/forwarding.h"
#include "storage/codec/blob.h"
#include "storage/database.h"

// The table `forwarding`: a row each time that a switch's routes are found to have changed.
namespace perfmgr::storage {

struct StoredForwarding {
  ForwardingTable table;
  Time since;  // when it was first read
};

// The last that was read at or before that time. Throws DamagedBlob.
std::optional<StoredForwarding> read_forwarding(Database& database, Guid node, Time at);

// When the switch's table was first read, and each time that it had changed. Oldest first.
std::vector<Time> read_forwarding_times(Database& database, Guid node, Period period);

// A table, packed to follow the switch's latest. No other may be written in between.
struct ForwardingRow {
  Guid node{};
  std::optional<Time> base;
  Bytes data;
};

// A null table says that the switch's routes are no longer known.
ForwardingRow pack_forwarding(Database& database, Guid node, const ForwardingTable* table);
void write_forwarding(Database& database, Time time, const ForwardingRow& row);

// Writes nothing, and returns false, if that is the switch's latest table already.
bool write_forwarding(Database& database, Guid node, Time time, const ForwardingTable& table);

// Drops the tables that others had replaced by then.
void purge_forwarding(Database& database, Time before);

}  // namespace perfmgr::storage
