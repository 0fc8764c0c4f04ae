#include "perfmgr/alerts/pagerduty.h"

#include <set>

#include "base/text.h"
#include "base/units.h"
#include "perfmgr/alerts/digest.h"
#include "perfmgr/alerts/json.h"

namespace perfmgr::alerts {
namespace {

constexpr size_t kMostSingleAlerts = 3;   // of one severity, new at the same time
constexpr size_t kSummaryBytes = 1000;    // the API takes 1,024 characters
constexpr size_t kDetailBytes = 100'000;  // and 512 kB in all

// With the time, because a new database uses the same numbers again.
std::string key_of(const Message& message) {
  return fmt::format("perfmgr/{}/{}/{}/{}", this_host(),
                     message.incident.opened.time_since_epoch().count(), message.incident.id,
                     to_string(message.notice.severity));
}

Json payload_of(std::span<const Message> firing, const Labels& labels) {
  const Message& first = firing.front();
  const Digest digest = digest_of(firing, kDetailBytes);
  Json payload{{"summary", shortened(digest.title, kSummaryBytes)},
               {"source", this_host()},
               {"severity", to_string(first.notice.severity)},
               {"timestamp", format_utc(first.incident.opened)},
               {"group", "infiniband"},
               {"custom_details", firing.size() == 1 ? labels_of(first, labels) : labels}};
  payload["custom_details"]["details"] = digest.lines;
  if (firing.size() == 1) payload["class"] = to_string(first.incident.rule());
  return payload;
}

}  // namespace

PagerDuty::PagerDuty(const Destination& destination, const std::string& remembered)
    : labels_(destination.labels),
      key_file_(destination.routing_key_file),
      client_(destination.endpoint) {
  if (remembered.empty()) return;
  try {
    for (const Json& alert : Json::parse(remembered)) {
      alerts_[alert.at("key")] = {alert.at("members"), alert.at("taken")};
    }
  } catch (const Json::exception&) {
    alerts_.clear();  // another kind of destination had this name
  }
}

std::string PagerDuty::remember() const {
  Json alerts;
  for (const auto& [key, alert] : alerts_) {
    alerts.push_back({{"key", key}, {"members", alert.members}, {"taken", alert.taken}});
  }
  return alerts_.empty() ? "" : dump(alerts);
}

void PagerDuty::add_alerts(std::span<const Message> firing) {
  std::set<std::string> known;
  for (const auto& [key, alert] : alerts_) known.insert(alert.members.begin(), alert.members.end());
  std::map<Severity, std::vector<std::string>> added;
  for (const Message& message : firing) {
    std::string key = key_of(message);
    if (!known.contains(key)) added[message.notice.severity].push_back(std::move(key));
  }
  for (const auto& [severity, keys] : added) {
    for (const std::string& key : keys) {
      alerts_[keys.size() > kMostSingleAlerts ? keys.front() : key].members.push_back(key);
    }
  }
}

Outcome PagerDuty::update(std::span<const Message> firing, const std::stop_token& stop) {
  add_alerts(firing);
  std::map<std::string, const Message*> by_key;
  for (const Message& message : firing) by_key[key_of(message)] = &message;

  // Triggers first, so that an escalation never looks like a recovery.
  std::vector<std::string> ended;
  for (auto& [key, alert] : alerts_) {
    std::vector<Message> left;
    for (const std::string& member : alert.members) {
      if (by_key.contains(member)) left.push_back(*by_key[member]);
    }
    if (left.empty()) ended.push_back(key);
    if (left.empty() || alert.taken) continue;
    if (Outcome outcome = post(key, left, stop); !outcome.delivered()) return outcome;
    alert.taken = true;
  }
  for (const std::string& key : ended) {
    alerts_[key].taken = false;
    if (Outcome outcome = post(key, {}, stop); !outcome.delivered()) return outcome;
    alerts_.erase(key);
  }
  return {};
}

Outcome PagerDuty::post(const std::string& key, std::span<const Message> firing,
                        const std::stop_token& stop) {
  Json event{{"event_action", firing.empty() ? "resolve" : "trigger"}, {"dedup_key", key}};
  if (!firing.empty()) event["payload"] = payload_of(firing, labels_);
  try {
    event["routing_key"] = http_client::read_secret(key_file_);
  } catch (const Error& error) {
    return {printable(error.what())};
  }
  const http_client::Response response = client_.post(dump(event), {kJsonType}, stop);
  return {response.problem, response.retry_after};
}

}  // namespace perfmgr::alerts
