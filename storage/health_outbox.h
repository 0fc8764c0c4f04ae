#pragma once

#include <span>
#include <string>
#include <vector>

#include "fabric/incident.h"

// The tables `alert_routes` and `notifications`: what each route has yet to send.
namespace perfmgr::storage {

class Database;

struct RouteState {
  std::string name;
  Severity least = Severity::Warning;
  std::string problem;  // with its latest attempt; empty if that went well
  std::string firing;   // the alerts that an Alertmanager was last told of, as JSON

  bool operator==(const RouteState&) const = default;
};

std::vector<RouteState> read_routes(Database& database);
// Each failing route's name and problem.
std::vector<std::pair<std::string, std::string>> failing_routes(Database& database);
// A route that is new has the open incidents queued for it.
void save_route(Database& database, const RouteState& route);
void remove_route(Database& database, const std::string& name);

// For every route that takes its severity.
void queue_notice(Database& database, const Notice& notice);

struct Notification {
  int64_t id = 0;
  Notice notice;
};

// The oldest for each incident. Those that have failed least come first, so that one which a
// receiver always refuses does not hold up the rest.
std::vector<Notification> next_notifications(Database& database, const std::string& route,
                                             size_t limit);
void remove_notification(Database& database, int64_t id);
void count_attempt(Database& database, int64_t id);

}  // namespace perfmgr::storage
