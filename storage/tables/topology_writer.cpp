#include <algorithm>

#include "storage/tables/topology_rows.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

bool same_apart_from_ports(Node a, Node b) {
  a.ports = b.ports = {};
  return a == b;
}

class ChangeWriter {
 public:
  ChangeWriter(Database& database, int64_t version) : database_(database), version_(version) {}

  void write(const Topology& before, const Topology& after) {
    const auto old_listings = list_nodes(before);
    const auto listings = list_nodes(after);
    for (const Node& node : before.nodes()) {
      const auto position = after.position(node.guid);
      const Node* now = position ? &after.nodes()[*position] : nullptr;
      if (!now) remove(node);
      for (const Port& port : node.ports) {
        if (!now || !now->port(port.number) || *now->port(port.number) != port) remove(node, port);
      }
    }
    for (size_t position = 0; position < listings.size(); ++position) {
      const Node& node = after.nodes()[position];
      const auto old_position = before.position(node.guid);
      const Node* old = old_position ? &before.nodes()[*old_position] : nullptr;
      if (old && *old == node) continue;
      if (!old || old_listings[*old_position] != listings[position] ||
          !same_apart_from_ports(*old, node)) {
        if (old) remove(node);
        add(node, listings[position], position);
      }
      for (const Port& port : node.ports) {
        if (!old || !old->port(port.number) || *old->port(port.number) != port) add(node, port);
      }
    }
  }

 private:
  void remove(const Node& node) {
    database_.run("UPDATE nodes SET removed = ? WHERE guid = ? AND removed IS NULL", version_,
                  node.guid);
  }
  void remove(const Node& node, const Port& port) {
    database_.run(
        "UPDATE links SET removed = ? WHERE node_guid = ? AND port = ? AND removed IS NULL",
        version_, node.guid, port.number);
  }
  void add(const Node& node, const NodeListing& listing, size_t position) {
    const std::vector<uint8_t> description(node.description.begin(), node.description.end());
    database_.run("INSERT INTO nodes VALUES (?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", node.guid,
                  version_, node.type, node.present, description, pack_addresses(listing.addresses),
                  position, node.system_guid, node.vendor_id, node.device_id, node.port_count,
                  node.wait_tick);
  }
  void add(const Node& node, const Port& port) {
    database_.run("INSERT INTO links VALUES (?, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?)", node.guid,
                  port.number, version_, port.state, port.lid, port.guid, port.rate.lanes,
                  port.rate.speed, pack_rate_choices(port), guid_column(port.far_end),
                  number_column(port.far_end));
  }

  Database& database_;
  int64_t version_;
};

}  // namespace

void write_topology(Database& database, Time now, const Topology& before, const Topology& after) {
  const bool changed = &before != &after && before != after;
  // After a step of the clock, the present topology is entered again under the present time.
  if (!changed && topology_in_force(database, now) == latest_topology(database)) return;
  database.run("INSERT INTO topologies VALUES (NULL, ?, ?, ?)", now, after.origin.node,
               after.origin.number);
  if (changed) ChangeWriter(database, database.last_row_id()).write(before, after);
}

void purge_topologies(Database& database, Time before) {
  // The one that was in force then stays, and so does any that was entered after it.
  const auto oldest =
      database.integer("SELECT id FROM topologies WHERE id = ? OR time > ? ORDER BY id LIMIT 1",
                       topology_in_force(database, before), before);
  database.run("DELETE FROM topologies WHERE id < ?", oldest);
  database.run("DELETE FROM nodes WHERE removed <= ?", oldest);
  database.run("DELETE FROM links WHERE removed <= ?", oldest);
}

}  // namespace perfmgr::storage
