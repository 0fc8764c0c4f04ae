#include "perfmgr/alerts/message.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/alerts/json.h"
#include "perfmgr/health/wording.h"

namespace perfmgr::alerts {
namespace {

std::string shard_of(const Message& message) {
  return fmt::format("{}/{}", message.run.shard.number, message.run.shard.count);
}

std::string_view event_of(const Message& message) {
  return message.test ? "test" : to_string(message.notice.change);
}

std::string advice_of(const Message& message) {
  if (message.test) return "Nothing needs doing.";
  // Only a hung disk's incident is without a number, since it cannot be stored.
  if (message.incident.id == 0) {
    return "Mend the database's disk now: until it answers, no fault of the fabric is reported. "
           "Leave perfmgrd running, and it will store the counts that it holds.";
  }
  return health::advice(message.incident, *message.names);
}

// The same three keys as in reports.
void add_port(Json& object, const std::string& prefix, std::optional<PortKey> port,
              const Names& names) {
  object[prefix + "node_guid"] = port ? Json(to_string(port->node)) : Json();
  object[prefix + "port"] = port && port->number != 0 ? Json(port->number) : Json();
  object[prefix + "name"] = port ? Json(name_of(names, port->node)) : Json();
}

void add_place(Json& object, const std::string& prefix, std::optional<PortKey> port,
               const Names& names) {
  const auto found = port ? names.find(port->node) : names.end();
  const auto if_known = [](std::string_view text) { return text.empty() ? Json() : Json(text); };
  const bool named = found != names.end();
  object[prefix + "label"] = named ? if_known(found->second.place.label(port->number)) : Json();
  object[prefix + "rack"] = named ? if_known(found->second.place.rack) : Json();
  object[prefix + "height"] = named ? if_known(found->second.place.height) : Json();
}

Json incident_json(const Message& message) {
  const Incident& incident = message.incident;
  const Names& names = *message.names;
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
  add_place(object, "", incident.subject, names);
  add_place(object, "far_", incident.other, names);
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

}  // namespace

Message monitor_message(Rule rule, Severity severity, Time now, std::string evidence) {
  const Finding finding{.rule = rule,
                        .severity = severity,
                        .since = now,
                        .confirmed = now,
                        .evidence = std::move(evidence)};
  return {.notice = {.severity = finding.severity, .time = now},
          .incident = {.since = now, .opened = now, .findings = {finding}},
          .names = std::make_shared<Names>()};
}

Message test_message(Severity severity, Time now) {
  Message message = monitor_message(Rule::NotificationsFailing, severity, now,
                                    "this is a test, sent by perfmgr-ctl test-alert");
  message.test = true;
  return message;
}

std::string this_host() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string shortened(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return printable(text);
  return printable(text.substr(0, most_bytes - 6)) + "...";  // a cut character becomes three bytes
}

std::string_view state_of(const Message& message) {
  return message.notice.change == Change::Resolved ? "resolved"
                                                   : to_string(message.notice.severity);
}

std::string headline(const Message& message) {
  const Incident& incident = message.incident;
  if (message.test) return "TEST of an alert route";
  return fmt::format("{}{} incident {}, {} on {}", message.run.simulated ? "(simulated) " : "",
                     boost::to_upper_copy(std::string(state_of(message))), incident.id,
                     to_string(incident.rule()), health::where(incident, *message.names));
}

std::string details_of(const Message& message) {
  const Incident& incident = message.incident;
  if (message.notice.change == Change::Resolved) {
    return fmt::format("{} after {}.", incident.resolution,
                       format_duration(incident.closed.value_or(incident.since) - incident.since));
  }
  return fmt::format("{} {}", health::evidence(incident, *message.names), advice_of(message));
}

std::string as_line(const Message& message) {
  return headline(message) + ": " + details_of(message);
}

std::string as_json(const Message& message, const Labels& labels) {
  const Json object{{"version", 1},
                    {"event", event_of(message)},
                    {"time", format_utc(message.notice.time)},
                    {"severity", to_string(message.notice.severity)},
                    {"host", this_host()},
                    {"shard", shard_of(message)},
                    {"simulated", message.run.simulated},
                    {"labels", labels},
                    {"text", as_line(message)},
                    {"incident", incident_json(message)}};
  return dump(object) + "\n";
}

Labels labels_of(const Message& message, const Labels& extra) {
  constexpr std::array kNames{"InfinibandSwitch", "InfinibandCable", "InfinibandFabric",
                              "InfinibandMonitor"};
  const Incident& incident = message.incident;
  Labels labels = extra;
  labels.emplace("alertname",
                 message.test ? "InfinibandTest" : kNames.at(size_t(incident.scope())));
  labels.emplace("instance", this_host());
  labels["severity"] = to_string(message.notice.severity);
  labels["incident"] = std::to_string(incident.id);
  const auto add_end = [&](const std::string& prefix, PortKey end) {
    labels[prefix + "node_guid"] = to_string(end.node);
    labels[prefix + "name"] = name_of(*message.names, end.node);
    if (end.number != 0) labels[prefix + "port"] = std::to_string(end.number);
  };
  if (incident.subject) add_end("", *incident.subject);
  if (incident.other) add_end("far_", *incident.other);
  if (message.run.shard.count > 1) labels["shard"] = shard_of(message);
  if (message.run.simulated) labels["simulated"] = "true";
  return labels;
}

Labels annotations_of(const Message& message) {
  return {{"summary", headline(message)},
          {"description", health::evidence(message.incident, *message.names)},
          {"advice", advice_of(message)},
          {"rule", std::string(to_string(message.incident.rule()))}};
}

}  // namespace perfmgr::alerts
