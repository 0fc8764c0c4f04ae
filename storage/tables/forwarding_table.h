#pragma once

#include <map>
#include <optional>
#include <vector>

#include "fabric/forwarding.h"
#include "fabric/topology.h"
#include "storage/codec/blob.h"
#include "storage/tables/registry.h"

// The table `forwarding`: a row each time that a switch's routes are found to have changed.
// `lid_orders` has the orders in which those rows list the LIDs.
namespace perfmgr::storage {

TableInfo forwarding_table();
TableInfo lid_order_table();

// A table, packed to follow the switch's latest. No other may be written in between.
struct ForwardingRow {
  Guid node{};
  std::optional<Time> base;
  std::optional<int64_t> order;
  Bytes data;
};

// Keeps what the rows of many switches have in common. The database must outlive it.
class ForwardingCodec {
 public:
  explicit ForwardingCodec(Database& database) : database_(database) {}

  // The last that was read at or before that time. None if it is damaged: the switch's next table
  // is then written whole.
  std::optional<ForwardingTable> read(Guid node, Time at);
  std::optional<ForwardingTable> latest(Guid node) {
    return read(node, Period::everything().until);
  }

  // A null table says that the switch's routes are no longer known.
  ForwardingRow pack(Guid node, const ForwardingTable* table);

 private:
  struct Version;
  std::optional<Version> read_version(Guid node, Time at);
  const std::vector<uint16_t>& order(std::optional<int64_t> id);

  Database& database_;
  std::map<std::optional<int64_t>, std::vector<uint16_t>> orders_;
};

// Routes follow the cabling, while a site's LIDs follow its history. So tables pack several times
// smaller with their LIDs in the order of the cabling. This notes that order for the rows to come,
// unless the last is nearly the same.
void write_lid_order(Database& database, const Topology& topology);

void write_forwarding(Database& database, Time time, const ForwardingRow& row);
// Writes nothing, and returns false, if that is the switch's latest table already.
bool write_forwarding(Database& database, Guid node, Time time, const ForwardingTable& table);

// When the switch's table was first read, and each time that it had changed. Oldest first.
std::vector<Time> read_forwarding_times(Database& database, Guid node, Period period);

// Drops the tables that others had replaced by then.
void purge_forwarding(Database& database, Time before);

}  // namespace perfmgr::storage
