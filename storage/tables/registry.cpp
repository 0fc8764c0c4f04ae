#include "storage/tables/registry.h"

#include "storage/series/slow_tables.h"
#include "storage/tables/fabric_sum_table.h"
#include "storage/tables/forwarding_table.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/manager_table.h"
#include "storage/tables/rate_table.h"
#include "storage/tables/route_coverage_table.h"
#include "storage/tables/topology_table.h"

namespace perfmgr::storage {
namespace {

void purge_recordings(Database& database, Time before) {
  database.run("DELETE FROM recordings WHERE until < ?", before);
}

std::vector<TableInfo> with_slow_tables(std::vector<TableInfo> tables) {
  for (TableInfo& table : slow_tables()) tables.push_back(std::move(table));
  return tables;
}

}  // namespace

const std::vector<TableInfo>& all_tables() {
  static const std::vector<TableInfo> kTables = with_slow_tables({
      {.name = "state"},
      {.name = "recordings",
       .purge = {Keep::Topologies, purge_recordings},
       .excerpt = "until >= ?1 AND since < ?2"},
      // Readers take a file without a sweep for empty, so an excerpt of old rollups gets the next.
      {.name = "clock_settings",
       .definition =
           "(id INTEGER PRIMARY KEY, boot_id INTEGER NOT NULL, boot_time INTEGER NOT NULL, "
           "previous INTEGER NOT NULL, since INTEGER NOT NULL, step INTEGER NOT NULL)"},
      {.name = "sweeps",
       .times = {{Keep::Samples, "started"}},
       .excerpt = "started >= ?1 AND started <= max(?2 - 1, (SELECT min(started) FROM sweeps WHERE "
                  "started >= ?1))"},
      {.name = "silent_nodes"},
      // An excerpt also says since when the links that were down at its start had been so.
      {.name = "events",
       .added_indexes =
           {"events_by_kind ON events (kind, time)",
            "events_by_node ON events (node_guid, time) WHERE node_guid IS NOT NULL",
            "events_by_other ON events (other_guid, time) WHERE other_guid IS NOT NULL"},
       .times = {{Keep::Events, "time"}},
       .excerpt = "time >= ?1 AND time < ?2 OR kind = 'link_down' AND id IN (SELECT max(id) FROM "
                  "events WHERE time < ?1 AND kind IN ('link_down', 'link_up') GROUP BY node_guid, "
                  "port)"},
      manager_table(),

      {.name = "names",
       .added_indexes = {"names_by_automatic ON names (automatic COLLATE NOCASE)",
                         "names_by_mapped ON names (mapped COLLATE NOCASE)",
                         "names_by_host ON names (host COLLATE NOCASE)"}},
      {.name = "places",
       .definition = "(guid INTEGER PRIMARY KEY, rack TEXT NOT NULL, height TEXT NOT NULL, "
                     "labels TEXT NOT NULL)",
       .indexes = {"rack COLLATE NOCASE"}},
      {.name = "former_names"},
      {.name = "imports",
       .definition = "(time INTEGER PRIMARY KEY, source TEXT NOT NULL, data BLOB NOT NULL)",
       .excerpt = kNoRows},
      {.name = "switch_map", .excerpt = kNoRows},
      {.name = "plan_files", .definition = "(path TEXT NOT NULL, text TEXT NOT NULL)"},
      {.name = "plan_defects",
       .definition = "(host TEXT NOT NULL, problem TEXT NOT NULL)",
       .excerpt = kNoRows},
      {.name = "topologies", .purge = {Keep::Topologies, purge_topologies}, .excerpt = "time < ?2"},
      // These two are purged with their topologies.
      {.name = "nodes",
       .added_indexes =
           {"present_nodes ON nodes (removed, guid, type, present, description, addresses, "
            "position, system_guid, vendor_id, device_id, port_count, wait_tick) "
            "WHERE removed IS NULL",
            "nodes_by_description ON nodes "
            "(ltrim(description, char(9, 10, 11, 12, 13, 32)) COLLATE NOCASE)"}},
      {.name = "links",
       .added_indexes =
           {"present_links ON links (removed, node_guid, port, state, lid, port_guid, lanes, "
            "speed, rate_choices, far_guid, far_port) WHERE removed IS NULL"}},
      rate_table(),
      forwarding_table(),
      lid_order_table(),
      route_coverage_table(),

      // Segments and rollups are purged first, and the rest of each age follows them.
      {.name = "ports"},
      {.name = "segments", .excerpt = "last_time >= ?1 AND first_time < ?2"},
      {.name = "frames", .excerpt = "last_time >= ?1 AND first_time < ?2"},
      {.name = "sheets", .blobs = true},
      {.name = "chunks", .blobs = true},
      {.name = "rollups", .blobs = true},
      {.name = "checkpoints", .blobs = true},
      {.name = "read_times", .blobs = true},
      {.name = "fabric_sums",
       .definition = "(id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
       .blobs = true,
       .times = fabric_sum_keys()},

      {.name = "incidents",
       .purge = {Keep::Events, purge_incidents},
       .excerpt = "since < ?2 AND (closed IS NULL OR closed >= ?1)"},
      {.name = "findings",
       .excerpt = "incident IN (SELECT id FROM incidents "
                  "WHERE since < ?2 AND (closed IS NULL OR closed >= ?1))"},
      {.name = "silences", .excerpt = kNoRows},
      {.name = "health_memory", .excerpt = kNoRows},
      {.name = "health_state"},
      {.name = "alert_routes", .excerpt = kNoRows},
      {.name = "notifications", .excerpt = kNoRows},
  });
  return kTables;
}

const std::vector<std::string_view>& retired_tables() {
  static const std::vector<std::string_view> kRetired{"detail_readings"};
  return kRetired;
}

}  // namespace perfmgr::storage
