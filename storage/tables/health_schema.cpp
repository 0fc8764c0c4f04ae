#include "storage/tables/health_schema.h"

namespace perfmgr::storage {

const char* const kHealthSchema = R"sql(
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
