#include <algorithm>
#include <bit>

#include "storage/tables/sweep_table.h"
#include "storage/tables/topology_rows.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

// The rows in force are found from the present ones, which have indexes of their own, and from
// there by one look-up if they are too new. So the changes in between cost nothing.
const std::string kNodes =
    "SELECT guid, system_guid, type, vendor_id, device_id, port_count, present, wait_tick, "
    "description, position, addresses, added FROM nodes WHERE ";
const std::string kPresentNodes = kNodes + "removed IS NULL AND guid BETWEEN ? AND ? ORDER BY guid";
const std::string kEarlierNodes = kNodes + "guid = ? AND added <= ? ORDER BY added DESC";
constexpr int kNodeAdded = 11;

const std::string kLinks =
    "SELECT node_guid, port | (state << 8) | (lanes << 16) | (speed << 24) | (lid << 32) | "
    "(coalesce(far_port | 256, 0) << 48) | ((added > ?1) << 57), port_guid, rate_choices, far_guid "
    "FROM links WHERE ";
const std::string kPresentLinks =
    kLinks + "removed IS NULL AND node_guid BETWEEN ?2 AND ?3 ORDER BY node_guid, port";
const std::string kEarlierLinks =
    kLinks + "node_guid = ?2 AND port = ?3 AND added <= ?1 ORDER BY added DESC";
constexpr int64_t kHasFarEnd = int64_t{1} << 56, kTooNew = int64_t{1} << 57;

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

Port port_in(const Statement& row, int64_t small) {
  Port port{.number = uint8_t(small),
            .state = static_cast<PortState>(uint8_t(small >> 8)),
            .lid = static_cast<Lid>(uint16_t(small >> 32)),
            .guid = row.guid(2),
            .rate = {uint8_t(small >> 16), static_cast<Speed>(uint8_t(small >> 24))}};
  unpack_rate_choices(row.integer(3), port);
  if (small & kHasFarEnd) port.far_end = {row.guid(4), uint8_t(small >> 48)};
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

// `lowest` and `highest` are GUIDs, as signed numbers.
void add_nodes(Database& database, int64_t version, int64_t lowest, int64_t highest,
               std::vector<PlacedNode>& nodes) {
  Statement earlier_node(database, kEarlierNodes), earlier_port(database, kEarlierLinks);
  Statement ports = database.query(kPresentLinks, version, lowest, highest);
  bool more_ports = ports.step();
  std::vector<PortAddress> addresses;
  for (Statement rows = database.query(kPresentNodes, lowest, highest); rows.step();) {
    const Guid guid = rows.guid(0);
    const bool too_new = rows.integer(kNodeAdded) > version;
    if (too_new && !earlier_node.bind(guid, version).step()) {
      while (more_ports && ports.guid(0) == guid) more_ports = ports.step();
      continue;
    }
    const Statement& row = too_new ? earlier_node : rows;
    Node& node = nodes.emplace_back(row.integer(9), node_in(row)).second;
    node.ports.reserve(node.port_count);
    for (; more_ports && ports.guid(0) == guid; more_ports = ports.step()) {
      const int64_t small = ports.integer(1);
      if (!(small & kTooNew)) {
        node.ports.push_back(port_in(ports, small));
      } else if (earlier_port.bind(version, guid, uint8_t(small)).step()) {
        node.ports.push_back(port_in(earlier_port, earlier_port.integer(1)));
      }
    }
    addresses.clear();
    unpack_addresses(row.blob(10), addresses);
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

std::vector<Guid> find_mentioned(Database& database, const Mention& mention) {
  std::vector<Guid> found;
  const auto add = [&](Statement rows) {
    while (rows.step()) found.push_back(rows.guid(0));
  };
  // These are the expressions of indexes.
  for (const char* where :
       {"names WHERE automatic", "names WHERE mapped", "names WHERE host", "places WHERE rack",
        "nodes WHERE ltrim(description, char(9, 10, 11, 12, 13, 32))"}) {
    add(database.query(
        fmt::format("SELECT guid FROM {} COLLATE NOCASE BETWEEN ?1 AND ?1 || x'FF'", where),
        std::string_view(mention.text)));
  }
  if (mention.node && database.integer("SELECT 1 FROM nodes WHERE guid = ?", mention.node)) {
    found.push_back(*mention.node);
  } else if (mention.node || mention.lid) {
    const Bytes address = address_in(mention);
    add(database.query("SELECT guid FROM nodes WHERE instr(addresses, ?)", ByteView(address)));
  }
  std::ranges::sort(found, {}, [](Guid guid) { return int64_t(raw(guid)); });
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

// The node of a present row, as it was in the topologies from `first` to `last`.
NodeListing listing_of(Database& database, const Statement& present, int64_t first, int64_t last,
                       bool former_addresses) {
  NodeListing listing{.guid = present.guid(0), .present = false};
  const auto describe = [&](const Statement& row) {
    listing.type = static_cast<NodeType>(row.integer(2));
    listing.description = row.text(8);
  };
  // Returns whether the rows before it have nothing to add.
  const auto take = [&](const Statement& row) {
    listing.present |= row.integer(6) != 0;
    unpack_addresses(row.blob(10), listing.addresses);
    return row.integer(kNodeAdded) <= first || (listing.present && !former_addresses);
  };
  if (present.integer(kNodeAdded) <= last) {
    describe(present);
    if (take(present)) return listing;
  }
  Statement rows = database.query(kEarlierNodes, listing.guid, last);
  if (rows.step()) {
    describe(rows);
    while (!take(rows) && rows.step()) continue;
  } else if (Statement oldest = database.query(kNodes + "guid = ? ORDER BY added", listing.guid);
             oldest.step()) {
    describe(oldest);
  }
  return listing;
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

std::vector<NodeListing> read_nodes(Database& database, Period period, const NodeFilter& filter) {
  const Transaction reading(database, Access::Read);
  Statement span = database.query(
      "SELECT min(id), max(id) FROM topologies WHERE id = ? OR (time >= ? AND time < ?)",
      topology_at(database, period.since), period.since, period.until);
  span.step();
  const int64_t first = span.integer(0), last = span.integer(1);
  std::vector<NodeListing> listings;
  const auto add = [&](auto lowest, auto highest) {
    for (Statement rows = database.query(kPresentNodes, lowest, highest); rows.step();) {
      listings.push_back(listing_of(database, rows, first, last, filter.former_addresses));
    }
  };
  if (filter.mention) {
    for (const Guid node : find_mentioned(database, *filter.mention)) add(node, node);
  } else {
    add(INT64_MIN, INT64_MAX);
  }
  return listings;
}

}  // namespace perfmgr::storage
