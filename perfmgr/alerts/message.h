#pragma once

#include <array>
#include <map>

#include "fabric/incident.h"
#include "fabric/sweep_record.h"

namespace perfmgr::alerts {

using Labels = std::map<std::string, std::string>;

// One notification, with the incident as it stands when it is sent.
struct Message {
  Notice notice;
  Incident incident;
  std::shared_ptr<const Names> names;  // of the nodes in it, at least
  RunInfo run;
  bool test = false;
};

// About the daemon itself, and for an incident that is not stored.
Message monitor_message(Rule rule, Severity severity, Time now, std::string evidence);
Message test_message(Severity severity, Time now);

std::string this_host();
// Printable, and cut to that length with "...".
std::string shortened(std::string_view text, size_t most_bytes);

// "critical", "warning" or "resolved"
std::string_view state_of(const Message& message);
// "CRITICAL incident 12, link_down on leaf07:12 <-> spine-03:7"
std::string headline(const Message& message);
// The evidence and the advice, or how it ended.
std::string details_of(const Message& message);
// The headline and the details.
std::string as_line(const Message& message);

inline constexpr const char* kJsonType = "Content-Type: application/json";

// What commands and webhooks get. docs/reference/alerts.md describes it.
std::string as_json(const Message& message, const Labels& labels);

// To an Alertmanager an alert is its labels, so they hold only the severity and what stays the same
// for as long as an incident does. A destination's own labels may not be among these.
Labels labels_of(const Message& message, const Labels& extra);
inline constexpr std::array<std::string_view, 10> kOwnLabels{
    "severity",      "incident", "node_guid", "port",  "name",
    "far_node_guid", "far_port", "far_name",  "shard", "simulated"};

Labels annotations_of(const Message& message);

}  // namespace perfmgr::alerts
