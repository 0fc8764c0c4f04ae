#include "storage/tables/health_outbox.h"

#include "storage/database.h"
#include "storage/tables/health_columns.h"

namespace perfmgr::storage {
namespace {

Change change_named(std::string_view name) {
  if (name == to_string(Change::Opened)) return Change::Opened;
  return name == to_string(Change::Escalated) ? Change::Escalated : Change::Resolved;
}

}  // namespace

std::vector<DestinationState> read_routes(Database& database) {
  std::vector<DestinationState> routes;
  Statement row = database.query("SELECT name, least_severity, problem, firing FROM alert_routes");
  while (row.step()) {
    routes.push_back({row.text(0), severity_named(row.text(1)), row.text(2), row.text(3)});
  }
  return routes;
}

std::vector<std::pair<std::string, std::string>> failing_routes(Database& database) {
  std::vector<std::pair<std::string, std::string>> failing;
  Statement row = database.query("SELECT name, problem FROM alert_routes WHERE problem NOT NULL");
  while (row.step()) failing.emplace_back(row.text(0), row.text(1));
  return failing;
}

void save_route(Database& database, const DestinationState& route) {
  if (!database.integer("SELECT 1 FROM alert_routes WHERE name = ?", route.name)) {
    database.run(
        "INSERT INTO notifications (route, incident, change, severity, time)"
        " SELECT ?, id, 'opened', announced, opened FROM incidents"
        " WHERE closed IS NULL AND announced IN (?, 'critical') ORDER BY id",
        route.name, to_string(route.least));
  }
  database.run("REPLACE INTO alert_routes VALUES (?, ?, nullif(?, ''), nullif(?, ''))", route.name,
               to_string(route.least), route.problem, route.firing);
}

void remove_route(Database& database, const std::string& name) {
  database.run("DELETE FROM notifications WHERE route = ?", name);
  database.run("DELETE FROM alert_routes WHERE name = ?", name);
}

void queue_notice(Database& database, const Notice& notice) {
  database.run(
      "INSERT INTO notifications (route, incident, change, severity, time)"
      " SELECT name, ?1, ?2, ?3, ?4 FROM alert_routes WHERE least_severity IN ('warning', ?3)",
      notice.incident, to_string(notice.change), to_string(notice.severity), notice.time);
}

std::vector<Notification> queued_notifications(Database& database, const std::string& route) {
  std::vector<Notification> queued;
  Statement row = database.query(
      "SELECT id, incident, change, severity, time, attempts FROM notifications WHERE route = ?"
      " ORDER BY id",
      route);
  while (row.step()) {
    queued.push_back(
        {row.integer(0),
         {row.integer(1), change_named(row.text(2)), severity_named(row.text(3)), row.time(4)},
         row.integer(5)});
  }
  return queued;
}

void remove_notification(Database& database, int64_t id) {
  database.run("DELETE FROM notifications WHERE id = ?", id);
}

void count_attempts(Database& database, const std::string& route, int64_t incident, int64_t more) {
  database.run("UPDATE notifications SET attempts = attempts + ? WHERE route = ? AND incident = ?",
               more, route, incident);
}

}  // namespace perfmgr::storage
