#pragma once

#include <string>
#include <vector>

#include "fabric/incident.h"

// The tables `alert_routes` and `notifications`: what each route has yet to send.
namespace perfmgr::storage {

class Database;

struct DestinationState {
  std::string name;
  Severity least = Severity::Warning;
  std::string problem;  // with its latest attempt; empty if that went well
  std::string firing;   // the alerts that an Alertmanager was last told of, as JSON

  bool operator==(const DestinationState&) const = default;
};

std::vector<DestinationState> read_routes(Database& database);
// Each failing route's name and problem.
std::vector<std::pair<std::string, std::string>> failing_routes(Database& database);
// A route that is new has the open incidents queued for it.
void save_route(Database& database, const DestinationState& route);
void remove_route(Database& database, const std::string& name);

// For every route that takes its severity.
void queue_notice(Database& database, const Notice& notice);

struct Notification {
  int64_t id = 0;
  Notice notice;
  int64_t attempts = 0;  // that have failed
};

// Oldest first.
std::vector<Notification> queued_notifications(Database& database, const std::string& route);
void remove_notification(Database& database, int64_t id);
void count_attempts(Database& database, const std::string& route, int64_t incident, int64_t more);

}  // namespace perfmgr::storage
