#pragma once

namespace perfmgr::storage {

// Once released, a format's script never changes. docs/internals/format.md explains it.
inline constexpr const char* kFormat1 = R"sql(
CREATE TABLE state (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE recordings (
  id INTEGER PRIMARY KEY, since INTEGER NOT NULL, until INTEGER NOT NULL,
  lead_in INTEGER NOT NULL, health_mode INTEGER NOT NULL, interval INTEGER NOT NULL
);
CREATE TABLE sweeps (
  id INTEGER PRIMARY KEY, started INTEGER NOT NULL, took INTEGER, ports_planned INTEGER,
  ports_read INTEGER, mads INTEGER, timeouts INTEGER, bad_replies INTEGER,
  silent_devices INTEGER, window_size INTEGER, sweeps_dropped INTEGER, late INTEGER,
  local_port_down INTEGER, health_mode INTEGER
);
CREATE INDEX sweeps_by_time ON sweeps (started);
CREATE TABLE silent_nodes (guid INTEGER PRIMARY KEY);
CREATE TABLE events (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, kind TEXT NOT NULL, node_guid INTEGER,
  port INTEGER, other_guid INTEGER, other_port INTEGER, detail TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time);

CREATE TABLE names (
  guid INTEGER PRIMARY KEY, automatic TEXT NOT NULL, automatic_source INTEGER NOT NULL,
  mapped TEXT NOT NULL, host TEXT NOT NULL, replaced_by INTEGER
);
CREATE TABLE former_names (
  guid INTEGER, until INTEGER, automatic TEXT NOT NULL, host TEXT NOT NULL,
  PRIMARY KEY (guid, until)
) WITHOUT ROWID;
CREATE TABLE switch_map (path TEXT NOT NULL);
CREATE TABLE topologies (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, origin_guid INTEGER, origin_port INTEGER
);
CREATE INDEX topologies_by_time ON topologies (time);
CREATE TABLE nodes (
  guid INTEGER, added INTEGER, removed INTEGER, type INTEGER, present INTEGER, description BLOB,
  addresses BLOB, position INTEGER, system_guid INTEGER, vendor_id INTEGER, device_id INTEGER,
  port_count INTEGER, wait_tick INTEGER, PRIMARY KEY (guid, added)
) WITHOUT ROWID;
CREATE INDEX nodes_removed ON nodes (removed) WHERE removed IS NOT NULL;
CREATE TABLE links (
  node_guid INTEGER, port INTEGER, added INTEGER, removed INTEGER, state INTEGER, lid INTEGER,
  port_guid INTEGER, lanes INTEGER, speed INTEGER, rate_choices INTEGER, far_guid INTEGER,
  far_port INTEGER, PRIMARY KEY (node_guid, port, added)
) WITHOUT ROWID;
CREATE INDEX links_removed ON links (removed) WHERE removed IS NOT NULL;

CREATE TABLE ports (
  node_guid INTEGER, port INTEGER, id INTEGER NOT NULL, on_switch INTEGER NOT NULL,
  PRIMARY KEY (node_guid, port)
) WITHOUT ROWID;
CREATE TABLE segments (
  first_frame INTEGER PRIMARY KEY, frames INTEGER NOT NULL, first_time INTEGER NOT NULL,
  last_time INTEGER NOT NULL, finest_rollup INTEGER NOT NULL, closed INTEGER NOT NULL,
  sealed_blocks INTEGER NOT NULL
);
CREATE INDEX segments_by_time ON segments (last_time);
CREATE TABLE frames (id INTEGER PRIMARY KEY, first_time INTEGER, last_time INTEGER);
CREATE TABLE sheets (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE chunks (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE rollups (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, frame INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE read_times (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE detail_readings (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE details (
  time INTEGER, port_id INTEGER, counter INTEGER, duration INTEGER, delta INTEGER,
  cleared INTEGER, saturated INTEGER, bucket INTEGER, PRIMARY KEY (bucket, counter, port_id, time)
) WITHOUT ROWID;

CREATE VIEW named_ports AS
  SELECT *, node || ':' || port AS name FROM (
    SELECT id AS port_id, printf('0x%016x', node_guid) AS node_guid, port, on_switch,
           coalesce(nullif(mapped, ''), automatic, printf('0x%016x', node_guid)) AS node,
           nullif(host, '') AS host
    FROM ports LEFT JOIN names ON guid = ports.node_guid);

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY,
  rule TEXT NOT NULL,
  severity TEXT NOT NULL,
  node_guid INTEGER,
  port INTEGER,
  far_node_guid INTEGER,
  far_port INTEGER,
  since INTEGER NOT NULL,
  opened INTEGER NOT NULL,
  closed INTEGER,
  resolution TEXT,
  announced TEXT,
  silenced_until INTEGER
);
CREATE INDEX incidents_by_closed ON incidents (closed);
CREATE TABLE findings (
  incident INTEGER NOT NULL,
  position INTEGER NOT NULL,
  lapsed INTEGER NOT NULL,
  rule TEXT NOT NULL,
  severity TEXT NOT NULL,
  node_guid INTEGER,
  port INTEGER,
  since INTEGER NOT NULL,
  confirmed INTEGER NOT NULL,
  quiet INTEGER NOT NULL,
  evidence TEXT NOT NULL,
  related TEXT NOT NULL,
  PRIMARY KEY (incident, position)
) WITHOUT ROWID;
CREATE TABLE silences (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  selector TEXT NOT NULL,
  targets TEXT NOT NULL,
  incident INTEGER,
  since INTEGER NOT NULL,
  until INTEGER NOT NULL,
  comment TEXT NOT NULL
);
CREATE TABLE health_memory (
  node_guid INTEGER NOT NULL,
  port INTEGER NOT NULL,
  memory BLOB NOT NULL,
  PRIMARY KEY (node_guid, port)
) WITHOUT ROWID;
CREATE TABLE health_state (
  stamp INTEGER NOT NULL,
  next_incident INTEGER NOT NULL,
  cadence INTEGER NOT NULL
);
INSERT INTO health_state VALUES (0, 1, 0);
CREATE TABLE alert_routes (
  name TEXT PRIMARY KEY,
  least_severity TEXT NOT NULL,
  problem TEXT,
  firing TEXT
) WITHOUT ROWID;
CREATE TABLE notifications (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  route TEXT NOT NULL,
  incident INTEGER NOT NULL,
  change TEXT NOT NULL,
  severity TEXT NOT NULL,
  time INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0
);
)sql";

}  // namespace perfmgr::storage
