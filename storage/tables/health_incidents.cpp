#include "storage/tables/health_incidents.h"

#include "storage/database.h"
#include "storage/tables/health_columns.h"

namespace perfmgr::storage {
namespace {

const std::string kSelect =
    "SELECT id, node_guid, port, far_node_guid, far_port, since, opened, closed, resolution,"
    " announced, silenced_until FROM incidents ";

// The values of the column `lapsed`.
constexpr int kHolds = 0, kLapsed = 1, kRecovering = 2;

std::optional<Time> time_if_any(const Statement& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.time(column));
}

void read_findings(Database& database, Incident& incident) {
  Statement row = database.query(
      "SELECT lapsed, rule, severity, node_guid, port, since, confirmed, quiet, evidence, related"
      " FROM findings WHERE incident = ? ORDER BY position",
      incident.id);
  while (row.step()) {
    const std::optional<Rule> rule = find_rule(row.text(1));
    if (!rule) continue;
    (row.integer(0) == kLapsed ? incident.lapsed : incident.findings)
        .push_back({*rule, severity_named(row.text(2)), row.optional_port(3), row.time(5),
                    row.time(6), Milliseconds(row.integer(7)), row.text(8), ports_in(row.text(9)),
                    row.integer(0) == kRecovering});
  }
}

template <typename... Values>
std::vector<Incident> read(Database& database, const std::string& which, const Values&... values) {
  const Transaction moment(database, Access::Read);
  std::vector<Incident> incidents;
  for (Statement row = database.query(kSelect + which, values...); row.step();) {
    Incident incident{.id = row.integer(0),
                      .subject = row.optional_port(1),
                      .other = row.optional_port(3),
                      .since = row.time(5),
                      .opened = row.time(6),
                      .closed = time_if_any(row, 7),
                      .resolution = row.text(8),
                      .silenced_until = time_if_any(row, 10)};
    if (!row.is_null(9)) incident.announced = severity_named(row.text(9));
    read_findings(database, incident);
    if (!incident.findings.empty()) incidents.push_back(std::move(incident));
  }
  return incidents;
}

}  // namespace

std::vector<Incident> open_incidents(Database& database) {
  return read(database, "WHERE closed IS NULL ORDER BY id");
}

std::vector<Incident> past_incidents(Database& database, Period period, size_t limit) {
  return read(database, "WHERE closed >= ? AND since < ? ORDER BY closed DESC LIMIT ?",
              period.since, period.until, std::min<size_t>(limit, INT64_MAX));
}

std::optional<Incident> find_incident(Database& database, int64_t id) {
  std::vector<Incident> found = read(database, "WHERE id = ?", id);
  if (found.empty()) return {};
  return std::move(found.front());
}

void save_incident(Database& database, const Incident& incident) {
  using MaybeText = std::optional<std::string_view>;
  database.run("REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", incident.id,
               to_string(incident.rule()), to_string(incident.severity()),
               guid_column(incident.subject), number_column(incident.subject),
               guid_column(incident.other), number_column(incident.other), incident.since,
               incident.opened, incident.closed,
               incident.closed ? MaybeText(incident.resolution) : std::nullopt,
               incident.announced ? MaybeText(to_string(*incident.announced)) : std::nullopt,
               incident.silenced_until);
  database.run("DELETE FROM findings WHERE incident = ?", incident.id);
  int position = 0;
  for (const bool lapsed : {false, true}) {
    for (const Finding& finding : lapsed ? incident.lapsed : incident.findings) {
      const int stage = lapsed ? kLapsed : finding.recovering ? kRecovering : kHolds;
      database.run("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", incident.id,
                   position++, stage, to_string(finding.rule), to_string(finding.severity),
                   guid_column(finding.port), number_column(finding.port), finding.since,
                   finding.confirmed, finding.quiet, finding.evidence, ports_text(finding.related));
    }
  }
}

void purge_incidents(Database& database, Time before) {
  if (!database.integer("SELECT 1 FROM incidents WHERE closed < ?", before)) return;
  for (const std::string table : {"findings", "notifications"}) {
    database.run(
        "DELETE FROM " + table + " WHERE incident IN (SELECT id FROM incidents WHERE closed < ?)",
        before);
  }
  database.run("DELETE FROM incidents WHERE closed < ?", before);
}

}  // namespace perfmgr::storage
