#pragma once

#include <map>
#include <span>

#include "fabric/incident.h"
#include "fabric/names.h"

namespace perfmgr::alerts {

using Labels = std::map<std::string, std::string>;

// One piece of news, with the incident as it stands when it is sent.
struct Message {
  Notice notice;
  Incident incident;
  Names names;  // of the nodes in it
  bool simulated = false;
  bool test = false;
};

Message test_message(Time now);

// "CRITICAL incident 12 opened on leaf07:12 <-> ...: evidence, advice"
std::string as_line(const Message& message);

// What commands and webhooks get. docs/alerts.md describes it.
std::string as_json(const Message& message, const Labels& labels);

struct AlertmanagerPosts {
  std::vector<std::string> bodies;
  std::string firing;  // to pass as `firing_before` once they have been accepted
};

// Keeps the messages' alerts firing until `ends`, and ends any other that was firing before. An
// alert is its labels, so one whose severity or names change ends and starts again.
AlertmanagerPosts as_alerts(std::span<const Message> messages, const std::string& firing_before,
                            const Labels& labels, Time now, Time ends);

}  // namespace perfmgr::alerts
