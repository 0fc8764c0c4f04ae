#include "storage/tables/forwarding_table.h"

#include <algorithm>

#include "storage/codec/deflate.h"

// A row holds a whole table, or its difference from the whole one whose time is in `base`. So any
// table is at most two rows.
namespace perfmgr::storage {
namespace {

// Its own inverse. Entries that are the same become 0.
Bytes difference(Bytes ports, const Bytes& base) {
  for (size_t i = 0; i < std::min(ports.size(), base.size()); ++i) ports[i] ^= base[i];
  return ports;
}

struct Version {
  Time since;
  Time base_time;  // its own, if it is whole
  Bytes base;
  Bytes ports;
};

std::optional<Version> read_version(Database& database, Guid node, Time at) {
  Statement row = database.query(
      "SELECT own.since, own.base, own.data, whole.data FROM forwarding AS own LEFT JOIN "
      "forwarding AS whole ON whole.node_guid = own.node_guid AND whole.since = own.base "
      "WHERE own.node_guid = ? AND own.since <= ? ORDER BY own.since DESC LIMIT 1",
      node, at);
  if (!row.step() || row.blob(2).empty()) return {};
  const Bytes own = inflated(row.blob(2));
  if (row.is_null(1)) return Version{row.time(0), row.time(0), own, own};
  const Bytes base = inflated(row.blob(3));
  return Version{row.time(0), row.time(1), base, difference(own, base)};
}

std::optional<Version> latest_version(Database& database, Guid node) {
  try {
    return read_version(database, node, Period::everything().until);
  } catch (const DamagedBlob&) {
    return {};  // a whole table then starts afresh
  }
}

}  // namespace

std::optional<StoredForwarding> read_forwarding(Database& database, Guid node, Time at) {
  auto version = read_version(database, node, at);
  if (!version) return {};
  return StoredForwarding{{std::move(version->ports)}, version->since};
}

std::vector<Time> read_forwarding_times(Database& database, Guid node, Period period) {
  Statement rows = database.query(
      "SELECT since FROM forwarding WHERE node_guid = ? AND since >= ? AND since < ? ORDER BY 1",
      node, period.since, period.until);
  std::vector<Time> times;
  while (rows.step()) times.push_back(rows.time(0));
  return times;
}

ForwardingRow pack_forwarding(Database& database, Guid node, const ForwardingTable* table) {
  if (!table) return {node};
  ForwardingRow row{.node = node, .data = deflated(table->ports, Effort::Thorough)};
  if (const auto last = latest_version(database, node)) {
    // Differences grow as they get further from their base, so a small gain is not worth having.
    Bytes changes = deflated(difference(table->ports, last->base), Effort::Thorough);
    if (3 * changes.size() < 2 * row.data.size())
      return {node, last->base_time, std::move(changes)};
  }
  return row;
}

void write_forwarding(Database& database, Time time, const ForwardingRow& row) {
  // Rows keep their order though the clock is set back.
  database.run(
      "INSERT INTO forwarding SELECT ?1, max(?2, coalesce(max(since) + 1, ?2)), ?3, "
      "coalesce(?4, x'') FROM forwarding WHERE node_guid = ?1",
      row.node, time, row.base, ByteView(row.data));
}

bool write_forwarding(Database& database, Guid node, Time time, const ForwardingTable& table) {
  const auto last = latest_version(database, node);
  if (last && last->ports == table.ports) return false;
  write_forwarding(database, time, pack_forwarding(database, node, &table));
  return true;
}

void purge_forwarding(Database& database, Time before) {
  // The row that was in force then stays, and so does its base.
  database.run(
      "DELETE FROM forwarding WHERE rowid IN (SELECT old.rowid FROM "
      "(SELECT node_guid, max(since) AS since, base FROM forwarding WHERE since <= ? GROUP BY 1) "
      "AS kept JOIN forwarding AS old ON old.node_guid = kept.node_guid "
      "AND old.since < kept.since AND old.since IS NOT kept.base)",
      before);
}

}  // namespace perfmgr::storage
