#pragma once

#include <array>
#include <map>

#include "fabric/incident.h"
#include "fabric/sweep_record.h"

namespace perfmgr::alerts {

using Labels = std::map<std::string, std::string>;

// One piece of news, with the incident as it stands when it is sent.
struct Message {
  Notice notice;
  Incident incident;
  std::shared_ptr<const Names> names;  // of the nodes in it, at least
  RunInfo run;
  bool test = false;
};

Message test_message(Severity severity, Time now);

// "CRITICAL incident 12, link_down on leaf07:12 <-> ...: evidence, advice"
std::string as_line(const Message& message);

inline constexpr const char* kJsonType = "Content-Type: application/json";

// What commands and webhooks get. docs/alerts.md describes it.
std::string as_json(const Message& message, const Labels& labels);

// To an Alertmanager an alert is its labels, so they hold only the severity and what stays the same
// for as long as an incident does. A route's own labels may not be among these.
Labels labels_of(const Message& message, const Labels& extra);
inline constexpr std::array<std::string_view, 10> kOwnLabels{
    "severity",      "incident", "node_guid", "port",  "name",
    "far_node_guid", "far_port", "far_name",  "shard", "simulated"};

Labels annotations_of(const Message& message);

}  // namespace perfmgr::alerts
