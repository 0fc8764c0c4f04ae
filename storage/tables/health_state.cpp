#include "storage/tables/health_state.h"

#include "storage/database.h"
#include "storage/tables/health_columns.h"

namespace perfmgr::storage {

HealthState read_health_state(Database& database) {
  Statement row = database.query("SELECT stamp, next_incident, cadence FROM health_state");
  if (!row.step())
    throw Error("{} has lost its health_state row. Restore a backup.", database.path());
  return {row.integer(0), row.integer(1), Milliseconds(row.integer(2))};
}

void write_health_state(Database& database, const HealthState& state) {
  database.run("UPDATE health_state SET stamp = ?, next_incident = ?, cadence = ?", state.stamp,
               state.next_incident, state.cadence);
}

void read_memories(Database& database,
                   const std::function<void(PortKey, std::string_view bytes)>& visit) {
  Statement row = database.query("SELECT node_guid, port, memory FROM health_memory");
  while (row.step()) visit(row.port(0), row.text(2));
}

std::string read_memory(Database& database, PortKey subject) {
  Statement row =
      database.query("SELECT memory FROM health_memory WHERE node_guid = ? AND port = ?",
                     subject.node, subject.number);
  return row.step() ? row.text(0) : "";
}

void write_memory(Database& database, PortKey subject, std::string_view bytes) {
  if (bytes.empty()) {
    database.run("DELETE FROM health_memory WHERE node_guid = ? AND port = ?", subject.node,
                 subject.number);
  } else {
    database.run("REPLACE INTO health_memory VALUES (?, ?, ?)", subject.node, subject.number,
                 std::span(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()));
  }
}

std::vector<Silence> read_silences(Database& database) {
  std::vector<Silence> silences;
  Statement row = database.query(
      "SELECT id, selector, targets, incident, since, until, comment FROM silences ORDER BY id");
  while (row.step()) {
    silences.push_back({.id = row.integer(0),
                        .selector = row.text(1),
                        .targets = ports_in(row.text(2)),
                        .incident = row.is_null(3) ? std::nullopt : std::optional(row.integer(3)),
                        .period = {row.time(4), row.time(5)},
                        .comment = row.text(6)});
  }
  return silences;
}

int64_t add_silence(Database& database, const Silence& silence, Time now) {
  database.run("DELETE FROM silences WHERE until <= ?", now);
  database.run("INSERT INTO silences VALUES (NULL, ?, ?, ?, ?, ?, ?)", silence.selector,
               ports_text(silence.targets), silence.incident, silence.period.since,
               silence.period.until, silence.comment);
  return database.last_row_id();
}

void remove_silence(Database& database, int64_t id) {
  database.run("DELETE FROM silences WHERE id = ?", id);
}

}  // namespace perfmgr::storage
