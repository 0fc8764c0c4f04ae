#include <algorithm>
#include <bit>

#include "storage/tables/sweep_table.h"
#include "storage/tables/topology_rows.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

// ?1 is the topology's number; ?2 and ?3 are the lowest and highest GUID, as signed numbers.
constexpr std::string_view kNodes =
    "SELECT guid, system_guid, type, vendor_id, device_id, port_count, present, wait_tick, "
    "description, position, addresses FROM nodes "
    "WHERE guid BETWEEN ?2 AND ?3 AND added <= ?1 AND (removed IS NULL OR removed > ?1) ORDER BY "
    "guid";
constexpr std::string_view kLinks =
    "SELECT node_guid, port | (state << 8) | (lanes << 16) | (speed << 24) | (lid << 32) | "
    "(coalesce(far_port | 256, 0) << 48), port_guid, rate_choices, far_guid FROM links "
    "WHERE node_guid BETWEEN ?2 AND ?3 AND added <= ?1 AND (removed IS NULL OR removed > ?1) "
    "ORDER BY node_guid, port";

using PlacedNode = std::pair<int64_t, Node>;

// From the last sweep on it is the latest, whatever times a clock that ran ahead gave to others.
// But what was recorded well after that, before the clock went back, keeps its own.
int64_t topology_at(Database& database, Time at) {
  const auto last = read_last_sweep(database);
  const bool is_past =
      !last || at < last->started ||
      (at > last->started + std::chrono::hours(1) && !read_recordings(database, {at, at}).empty());
  return is_past ? topology_in_force(database, at) : latest_topology(database);
}

Node node_in(const Statement& row) {
  return {row.guid(0),
          row.guid(1),
          static_cast<NodeType>(row.integer(2)),
          uint32_t(row.integer(3)),
          uint16_t(row.integer(4)),
          uint8_t(row.integer(5)),
          row.integer(6) != 0,
          row.is_null(7) ? std::nullopt : std::optional(uint8_t(row.integer(7))),
          row.text(8)};
}

Port port_in(const Statement& row) {
  const int64_t small = row.integer(1);
  Port port{.number = uint8_t(small),
            .state = static_cast<PortState>(uint8_t(small >> 8)),
            .lid = static_cast<Lid>(uint16_t(small >> 32)),
            .guid = row.guid(2),
            .rate = {uint8_t(small >> 16), static_cast<Speed>(uint8_t(small >> 24))}};
  unpack_rate_choices(row.integer(3), port);
  if (small >> 56) port.far_end = {row.guid(4), uint8_t(small >> 48)};
  return port;
}

// A node has an address for each of its LIDs, and their number gives the LMC.
void set_lmcs(Node& node, std::span<const PortAddress> addresses) {
  for (Port& port : node.ports) {
    const uint8_t number = node.is_switch() ? 0 : port.number;
    const size_t lids = std::ranges::count(addresses, number, &PortAddress::number);
    port.lmc = std::bit_width(lids >> 1);
  }
}

void add_nodes(Database& database, int64_t version, int64_t lowest, int64_t highest,
               std::vector<PlacedNode>& nodes) {
  Statement ports = database.query(kLinks, version, lowest, highest);
  bool more_ports = ports.step();
  std::vector<PortAddress> addresses;
  for (Statement rows = database.query(kNodes, version, lowest, highest); rows.step();) {
    Node& node = nodes.emplace_back(rows.integer(9), node_in(rows)).second;
    node.ports.reserve(node.port_count);
    for (; more_ports && ports.guid(0) == node.guid; more_ports = ports.step()) {
      node.ports.push_back(port_in(ports));
    }
    addresses.clear();
    unpack_addresses(rows.blob(10), addresses);
    set_lmcs(node, addresses);
  }
}

// What to look for among packed addresses. It may also be found where it is no address.
Bytes address_in(const Mention& mention) {
  const Bytes packed = pack_addresses(
      std::vector<PortAddress>{{0, mention.lid.value_or(Lid{}), mention.node.value_or(Guid{})}});
  const auto lid = packed.begin() + sizeof(Guid);
  return mention.lid ? Bytes(lid, lid + sizeof(Lid)) : Bytes(packed.begin(), lid);
}

Topology assemble(Database& database, int64_t version, std::vector<PlacedNode> nodes) {
  Topology topology;
  Statement origin =
      database.query("SELECT origin_guid, origin_port FROM topologies WHERE id = ?", version);
  if (origin.step()) topology.origin = origin.port(0);
  std::vector<PlacedNode*> order;
  order.reserve(nodes.size());
  for (PlacedNode& node : nodes) order.push_back(&node);
  std::ranges::sort(order, {}, &PlacedNode::first);
  for (PlacedNode* node : order) topology.set_node(std::move(node->second));
  return topology;
}

}  // namespace

Topology read_topology(Database& database, Time at) {
  const Transaction reading(database, Access::Read);
  const int64_t version = topology_at(database, at);
  std::vector<PlacedNode> nodes;
  nodes.reserve(*database.integer("SELECT count(*) FROM names"));
  add_nodes(database, version, INT64_MIN, INT64_MAX, nodes);
  return assemble(database, version, std::move(nodes));
}

Topology read_topology(Database& database, Time at, std::span<const Guid> guids) {
  const Transaction reading(database, Access::Read);
  const int64_t version = topology_at(database, at);
  std::vector<PlacedNode> nodes;
  for (const Guid guid : guids) {
    add_nodes(database, version, int64_t(raw(guid)), int64_t(raw(guid)), nodes);
  }
  return assemble(database, version, std::move(nodes));
}

std::vector<NodeListing> read_nodes(Database& database, Period period,
                                    const std::optional<Mention>& mention) {
  const Transaction reading(database, Access::Read);
  Statement span = database.query(
      "SELECT min(id), max(id) FROM topologies WHERE id = ? OR (time >= ? AND time < ?)",
      topology_at(database, period.since), period.since, period.until);
  span.step();
  const std::string all =
      "SELECT guid, type, description, present, addresses, added <= ?2, "
      "removed IS NULL OR removed > ?1 FROM nodes ";
  // A '%' or '_' in the text only finds more.
  const std::string mentioned =
      "WHERE guid IN (SELECT ?4 UNION ALL "
      "SELECT guid FROM names WHERE automatic LIKE ?3 OR mapped LIKE ?3 OR host LIKE ?3 UNION ALL "
      "SELECT guid FROM nodes WHERE CAST(description AS TEXT) LIKE ?3 OR instr(addresses, ?5) "
      "UNION ALL "
      "SELECT guid FROM places WHERE rack LIKE ?3) ";
  const std::string order = "ORDER BY guid, added";
  const Bytes address = mention ? address_in(*mention) : Bytes();
  Statement rows = mention
                       ? database.query(all + mentioned + order, span.integer(0), span.integer(1),
                                        '%' + mention->text + '%', mention->node, ByteView(address))
                       : database.query(all + order, span.integer(0), span.integer(1));
  std::vector<NodeListing> listings;
  while (rows.step()) {
    const bool first = listings.empty() || listings.back().guid != rows.guid(0);
    if (first) listings.push_back({.guid = rows.guid(0), .present = false});
    const bool begun = rows.integer(5);
    if (!first && !begun) continue;
    NodeListing& listing = listings.back();
    listing.type = static_cast<NodeType>(rows.integer(1));
    listing.description = rows.text(2);
    if (!begun || !rows.integer(6)) continue;
    listing.present |= rows.integer(3) != 0;
    unpack_addresses(rows.blob(4), listing.addresses);
  }
  return listings;
}

std::vector<RateChange> read_rate_changes(Database& database, Period period) {
  Statement rows = database.query(
      "SELECT time, old.node_guid, old.port, old.lanes, old.speed, new.lanes, new.speed "
      "FROM topologies CROSS JOIN links AS old ON old.removed = id CROSS JOIN links AS new "
      "ON (new.node_guid, new.port, new.added) = (old.node_guid, old.port, id) "
      "WHERE time >= ? AND time < ? AND (old.lanes, old.speed) != (new.lanes, new.speed) "
      "ORDER BY time, id",
      period.since, period.until);
  const auto rate = [&](int column) {
    return LinkRate{uint8_t(rows.integer(column)), static_cast<Speed>(rows.integer(column + 1))};
  };
  std::vector<RateChange> changes;
  while (rows.step()) changes.push_back({rows.time(0), rows.port(1), rate(3), rate(5)});
  return changes;
}

}  // namespace perfmgr::storage
