#include "perfmgr/alerts/message.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "base/units.h"
#include "perfmgr/health/wording.h"

namespace perfmgr::alerts {
namespace {

using Json = nlohmann::json;

constexpr size_t kAlertsInAPost = 256;

std::string this_host() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string_view event_of(const Message& message) {
  return message.test ? "test" : to_string(message.notice.change);
}

std::string advice_of(const Message& message) {
  return message.test ? "Nothing needs doing." : health::advice(message.incident, message.names);
}

std::string headline(const Message& message) {
  const Incident& incident = message.incident;
  if (message.test) return "TEST of an alert route";
  const std::string_view word = message.notice.change == Change::Resolved       ? "RESOLVED"
                                : message.notice.severity == Severity::Critical ? "CRITICAL"
                                                                                : "WARNING";
  return fmt::format("{}{} incident {}, {} on {}", message.simulated ? "(simulated) " : "", word,
                     incident.id, to_string(incident.rule()),
                     health::where(incident, message.names));
}

// The same three keys as in reports.
void add_port(Json& object, const std::string& prefix, std::optional<PortKey> port,
              const Names& names) {
  object[prefix + "node_guid"] = port ? Json(to_string(port->node)) : Json();
  object[prefix + "port"] = port && port->number != 0 ? Json(port->number) : Json();
  object[prefix + "name"] = port ? Json(name_of(names, port->node)) : Json();
}

Json incident_json(const Message& message) {
  const Incident& incident = message.incident;
  const Names& names = message.names;
  Json object{{"id", incident.id},
              {"state", incident.closed ? incident.resolution : "open"},
              {"severity", to_string(incident.severity())},
              {"scope", to_string(incident.scope())},
              {"rule", to_string(incident.rule())},
              {"since", format_utc(incident.since)},
              {"opened", format_utc(incident.opened)},
              {"closed", incident.closed ? Json(format_utc(*incident.closed)) : Json()},
              {"where", health::where(incident, names)},
              {"evidence", health::evidence(incident, names)},
              {"advice", advice_of(message)}};
  add_port(object, "", incident.subject, names);
  add_port(object, "far_", incident.other, names);
  for (const Finding* finding : health::main_findings(incident)) {
    Json entry{{"rule", to_string(finding->rule)},
               {"severity", to_string(finding->severity)},
               {"since", format_utc(finding->since)},
               {"evidence", health::evidence(incident, *finding, names)}};
    add_port(entry, "", finding->port, names);
    object["findings"].push_back(std::move(entry));
  }
  return object;
}

// Only what stays the same for as long as an incident does, and its severity.
Json labels_of(const Message& message, const Labels& extra) {
  constexpr std::array kNames{"InfinibandSwitch", "InfinibandCable", "InfinibandFabric",
                              "InfinibandMonitor"};
  const Incident& incident = message.incident;
  Json ends;
  add_port(ends, "", incident.subject, message.names);
  add_port(ends, "far_", incident.other, message.names);
  Labels labels{
      {"alertname", message.test ? "InfinibandTest" : kNames.at(size_t(incident.scope()))},
      {"instance", this_host()}};
  for (const auto& [name, value] : extra) labels[name] = value;
  for (const auto& end : ends.items()) {
    if (end.value().is_null()) continue;
    labels[end.key()] =
        end.value().is_string() ? end.value().get<std::string>() : dump(end.value());
  }
  labels["severity"] = to_string(message.notice.severity);
  labels["incident"] = std::to_string(incident.id);
  if (message.simulated) labels["simulated"] = "true";
  return labels;
}

Json alert_of(const Message& message, const Labels& labels, Time now) {
  return {{"labels", labels_of(message, labels)},
          {"annotations",
           {{"summary", headline(message)},
            {"description", health::evidence(message.incident, message.names)},
            {"advice", advice_of(message)},
            {"rule", to_string(message.incident.rule())}}},
          {"startsAt", format_utc(std::min(message.incident.opened, now))}};
}

}  // namespace

Message test_message(Time now) {
  const Finding finding{.rule = Rule::NotificationsFailing,
                        .since = now,
                        .confirmed = now,
                        .evidence = "this is a test, sent by perfmgr-ctl test-alert"};
  return {.notice = {.severity = finding.severity, .time = now},
          .incident = {.since = now, .opened = now, .findings = {finding}},
          .test = true};
}

std::string as_line(const Message& message) {
  const Incident& incident = message.incident;
  if (message.notice.change == Change::Resolved) {
    return fmt::format("{}: {} after {}.", headline(message), incident.resolution,
                       format_duration(incident.closed.value_or(incident.since) - incident.since));
  }
  return fmt::format("{}: {} {}", headline(message), health::evidence(incident, message.names),
                     advice_of(message));
}

std::string as_json(const Message& message, const Labels& labels) {
  return dump({{"version", 1},
               {"event", event_of(message)},
               {"time", format_utc(message.notice.time)},
               {"severity", to_string(message.notice.severity)},
               {"host", this_host()},
               {"simulated", message.simulated},
               {"labels", labels},
               {"text", as_line(message)},
               {"incident", incident_json(message)}}) +
         "\n";
}

AlertmanagerPosts as_alerts(std::span<const Message> messages, const std::string& firing_before,
                            const Labels& labels, Time now, Time ends) {
  std::map<std::string, Json> alerts;  // by their labels
  const Json before = Json::parse(firing_before, nullptr, false);
  for (Json alert : before.is_array() ? before : Json::array()) {
    if (!alert.contains("labels")) continue;
    // Alertmanager refuses an alert that ends before it starts, and the clock may have gone back.
    alert["endsAt"] = std::max(alert.value("startsAt", ""), format_utc(now));
    alerts[dump(alert["labels"])] = alert;
  }
  Json firing = Json::array();
  for (const Message& message : messages) {
    Json alert = alert_of(message, labels, now);
    firing.push_back(alert);
    alert["endsAt"] = format_utc(ends);
    alerts[dump(alert["labels"])] = alert;
  }

  AlertmanagerPosts posts{.firing = firing.empty() ? "" : dump(firing)};
  for (auto next = alerts.begin(); next != alerts.end();) {
    Json body = Json::array();
    while (next != alerts.end() && body.size() < kAlertsInAPost) body.push_back(next++->second);
    posts.bodies.push_back(dump(body));
  }
  return posts;
}

}  // namespace perfmgr::alerts
