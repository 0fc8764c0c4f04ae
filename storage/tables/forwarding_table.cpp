#include "storage/tables/forwarding_table.h"

#include <algorithm>

#include "fabric/cable.h"
#include "storage/codec/deflate.h"

// A row holds a whole table, or its difference from the whole one whose time is in `base`. So any
// table is at most two rows.
namespace perfmgr::storage {
namespace {

// Each of the LIDs from 0 up to its length, once. Higher ones follow in their own order.
using LidOrder = std::vector<uint16_t>;

// Its own inverse. Entries that are the same become 0.
Bytes difference(Bytes ports, const Bytes& base) {
  for (size_t i = 0; i < std::min(ports.size(), base.size()); ++i) ports[i] ^= base[i];
  return ports;
}

Bytes packed(const Bytes& ports, const LidOrder& order) {
  Bytes listed = ports;
  size_t next = 0;
  for (const uint16_t lid : order) {
    if (lid < ports.size()) listed[next++] = ports[lid];
  }
  return deflated(listed, Effort::Thorough);
}

Bytes unpacked(ByteView data, const LidOrder& order) {
  const Bytes listed = inflated(data);
  Bytes ports = listed;
  // Through a vector, each byte that is written would have its address and size read again.
  const std::span<uint8_t> into(ports);
  const uint8_t* next = listed.data();
  for (const uint16_t lid : order) {
    if (lid < into.size()) into[lid] = *next++;
  }
  return ports;
}

// Throws DamagedBlob.
LidOrder read_order(Database& database, int64_t id) {
  Statement row = database.query("SELECT data FROM lid_orders WHERE id = ?", id);
  if (!row.step()) throw DamagedBlob("its order of LIDs is missing");
  const Bytes bytes = inflated(row.blob(0));
  LidOrder order;
  for (ByteView rest = bytes; !rest.empty();) order.push_back(take_number(rest));
  std::vector<bool> seen(order.size());
  for (const uint16_t lid : order) {
    if (lid >= seen.size() || seen[lid]) throw DamagedBlob("its order of LIDs is wrong");
    seen[lid] = true;
  }
  return order;
}

std::optional<int64_t> latest_order(Database& database) {
  return database.integer("SELECT max(id) FROM lid_orders");
}

// Switch by switch, what hangs on each of its ports; then the switches; then what is unused.
LidOrder cabling_order(const Topology& topology) {
  LidOrder order;
  std::vector<bool> listed;
  const auto add = [&](const Port& port) {
    if (!is_unicast(port.lid)) return;
    const size_t end = raw(port.lid) + (size_t{1} << port.lmc);
    listed.resize(std::max(listed.size(), end));
    for (size_t lid = raw(port.lid); lid < end; ++lid) {
      if (!listed[lid]) order.push_back(lid);
      listed[lid] = true;
    }
  };
  std::map<Guid, const Node*> switches;
  for (const Node& node : topology.nodes()) {
    if (node.is_switch() && !node.ports.empty()) switches[node.guid] = &node;
  }
  for (const auto& [guid, node] : switches) {
    for (const Port& port : node->ports) {
      const auto far = far_end_of(topology, CableEnd{node, &port});
      if (far && !far->node->is_switch()) add(*far->port);
    }
  }
  for (const auto& [guid, node] : switches) add(node->ports.front());
  for (size_t lid = 0; lid < listed.size(); ++lid) {
    if (!listed[lid]) order.push_back(lid);
  }
  return order;
}

// Whether nearly every LID follows the one that it should.
bool is_near(const LidOrder& order, const LidOrder& ideal) {
  std::vector<uint16_t> next(std::max(order.size(), ideal.size()));
  for (size_t i = 1; i < order.size(); ++i) next[order[i - 1]] = order[i];
  size_t breaks = 0;
  for (size_t i = 1; i < ideal.size(); ++i) breaks += next[ideal[i - 1]] != ideal[i];
  return breaks <= ideal.size() / 20;
}

}  // namespace

TableInfo forwarding_table() {
  return {.name = "forwarding",
          .definition =
              "(node_guid INTEGER, since INTEGER, base INTEGER, lid_order INTEGER, "
              "data BLOB NOT NULL, PRIMARY KEY (node_guid, since))",
          .indexes = {"since"},
          .purge = {Keep::Hours, purge_forwarding},
          // From the base of the row that was in force at the start.
          .excerpt =
              "since < ?2 AND since >= coalesce((SELECT coalesce(base, since) FROM forwarding AS "
              "kept WHERE kept.node_guid = forwarding.node_guid AND kept.since <= ?1 ORDER BY "
              "kept.since DESC LIMIT 1), 0)"};
}

TableInfo lid_order_table() {
  return {.name = "lid_orders", .definition = "(id INTEGER PRIMARY KEY, data BLOB NOT NULL)"};
}

struct ForwardingCodec::Version {
  Time base_time;  // its own, if it is whole
  Bytes base;
  Bytes ports;
};

const LidOrder& ForwardingCodec::order(std::optional<int64_t> id) {
  if (const auto known = orders_.find(id); known != orders_.end()) return known->second;
  return orders_.emplace(id, id ? read_order(database_, *id) : LidOrder()).first->second;
}

std::optional<ForwardingCodec::Version> ForwardingCodec::read_version(Guid node, Time at) {
  Statement row = database_.query(
      "SELECT own.since, own.base, own.data, own.lid_order, whole.data, whole.lid_order "
      "FROM forwarding AS own LEFT JOIN "
      "forwarding AS whole ON whole.node_guid = own.node_guid AND whole.since = own.base "
      "WHERE own.node_guid = ? AND own.since <= ? ORDER BY own.since DESC LIMIT 1",
      node, at);
  if (!row.step() || row.blob(2).empty()) return {};
  const auto unpack = [&](int column) {
    const auto id = row.is_null(column + 1) ? std::nullopt : std::optional(row.integer(column + 1));
    return unpacked(row.blob(column), order(id));
  };
  try {
    const Bytes own = unpack(2);
    if (row.is_null(1)) return Version{row.time(0), own, own};
    const Bytes base = unpack(4);
    return Version{row.time(1), base, difference(own, base)};
  } catch (const DamagedBlob&) {
    return {};
  }
}

std::optional<ForwardingTable> ForwardingCodec::read(Guid node, Time at) {
  auto version = read_version(node, at);
  if (!version) return {};
  return ForwardingTable{std::move(version->ports)};
}

ForwardingRow ForwardingCodec::pack(Guid node, const ForwardingTable* table) {
  if (!table) return {node};
  ForwardingRow row{.node = node, .order = latest_order(database_)};
  row.data = packed(table->ports, order(row.order));
  if (const auto last = read_version(node, Period::everything().until)) {
    // Differences grow as they get further from their base, so a small gain is not worth having.
    Bytes changes = packed(difference(table->ports, last->base), order(row.order));
    if (3 * changes.size() < 2 * row.data.size()) {
      row.base = last->base_time;
      row.data = std::move(changes);
    }
  }
  return row;
}

void write_lid_order(Database& database, const Topology& topology) {
  const LidOrder ideal = cabling_order(topology);
  try {
    const auto last = latest_order(database);
    if (last && is_near(read_order(database, *last), ideal)) return;
  } catch (const DamagedBlob&) {
    // The new one takes its place.
  }
  Bytes bytes;
  for (const uint16_t lid : ideal) append_number(bytes, lid);
  database.run("INSERT INTO lid_orders (data) VALUES (?)",
               ByteView(deflated(bytes, Effort::Thorough)));
}

void write_forwarding(Database& database, Time time, const ForwardingRow& row) {
  // Rows keep their order though the clock is set back.
  database.run(
      "INSERT INTO forwarding SELECT ?1, max(?2, coalesce(max(since) + 1, ?2)), ?3, ?4, "
      "coalesce(?5, x'') FROM forwarding WHERE node_guid = ?1",
      row.node, time, row.base, row.order, ByteView(row.data));
}

bool write_forwarding(Database& database, Guid node, Time time, const ForwardingTable& table) {
  ForwardingCodec codec(database);
  if (codec.latest(node) == table) return false;
  write_forwarding(database, time, codec.pack(node, &table));
  return true;
}

std::vector<Time> read_forwarding_times(Database& database, Guid node, Period period) {
  Statement rows = database.query(
      "SELECT since FROM forwarding WHERE node_guid = ? AND since >= ? AND since < ? ORDER BY 1",
      node, period.since, period.until);
  std::vector<Time> times;
  while (rows.step()) times.push_back(rows.time(0));
  return times;
}

void purge_forwarding(Database& database, Time before) {
  // The row that was in force then stays, and so does its base. The plus sign has SQLite go by the
  // index of times, so that newer rows cost nothing.
  const int64_t dropped = database.run(
      "DELETE FROM forwarding WHERE rowid IN (SELECT old.rowid FROM "
      "(SELECT node_guid, max(since) AS since, base FROM forwarding WHERE since <= ? "
      "GROUP BY +node_guid) AS kept JOIN forwarding AS old ON old.node_guid = kept.node_guid "
      "AND old.since < kept.since AND old.since IS NOT kept.base)",
      before);
  if (dropped == 0) return;
  database.run(
      "DELETE FROM lid_orders WHERE id < (SELECT max(id) FROM lid_orders) AND id NOT IN "
      "(SELECT lid_order FROM forwarding WHERE lid_order NOT NULL)");
}

}  // namespace perfmgr::storage
