#include "perfmgr/alerts/alertmanager.h"

#include "base/units.h"
#include "perfmgr/alerts/json.h"

namespace perfmgr::alerts {
namespace {

using namespace std::chrono_literals;

constexpr size_t kAlertsInAPost = 256;
// The Date header has whole seconds, and takes a moment to arrive.
constexpr Milliseconds kClockTolerance = 2s;
// Alertmanager ignores an end that is in its future if it already has a later one for that alert.
constexpr Milliseconds kSafelyPast = 2 * kClockTolerance;

}  // namespace

Alertmanager::Alertmanager(const Destination& destination, const std::string& remembered)
    : labels_(destination.labels), client_(destination.endpoint) {
  if (remembered.empty()) return;
  try {
    for (const Json& alert : Json::parse(remembered)) {
      taken_[alert.at("labels")] = {alert.at("annotations"),
                                    Time(Milliseconds(alert.at("starts").get<int64_t>()))};
    }
  } catch (const Json::exception&) {
    taken_.clear();  // they will end by themselves
  }
}

std::string Alertmanager::remember() const {
  Json alerts;
  for (const auto& [labels, alert] : taken_) {
    alerts.push_back({{"labels", labels},
                      {"annotations", alert.annotations},
                      {"starts", alert.starts.time_since_epoch().count()}});
  }
  return taken_.empty() ? "" : dump(alerts);
}

Outcome Alertmanager::update(std::span<const Message> firing, Milliseconds lifetime,
                             const std::stop_token& stop) {
  return tell(firing, false, lifetime, stop);
}

Outcome Alertmanager::resend(std::span<const Message> firing, Milliseconds lifetime,
                             const std::stop_token& stop) {
  return tell(firing, true, lifetime, stop);
}

Outcome Alertmanager::tell(std::span<const Message> firing, bool all, Milliseconds lifetime,
                           const std::stop_token& stop) {
  Alerts alerts;
  for (const Message& message : firing) {
    alerts[labels_of(message, labels_)] = {annotations_of(message), message.incident.opened};
  }
  const Milliseconds assumed_lead = lead_;
  Outcome outcome = post(bodies(alerts, all, lifetime), stop);
  // By a clock that is minutes ahead, those alerts had ended before they arrived.
  if (outcome.delivered() && lead_ != assumed_lead) {
    outcome = post(bodies(alerts, true, lifetime), stop);
  }
  if (outcome.delivered()) {
    taken_ = std::move(alerts);
  } else {
    taken_.merge(alerts);  // some may have arrived, and will need ending
  }
  return outcome;
}

std::vector<std::string> Alertmanager::bodies(const Alerts& firing, bool all,
                                              Milliseconds lifetime) const {
  const Time now = wall_time() + lead_;
  std::vector<std::string> bodies;
  Json body = Json::array();
  const auto add = [&](const Labels& labels, const Alert& alert, Time ends) {
    if (body.size() == kAlertsInAPost) bodies.push_back(dump(std::exchange(body, Json::array())));
    body.push_back({{"labels", labels},
                    {"annotations", alert.annotations},
                    {"startsAt", format_utc(std::min({alert.starts + lead_, now, ends}))},
                    {"endsAt", format_utc(ends)}});
  };
  // New ones first, so that an escalation never looks like a recovery.
  for (const auto& [labels, alert] : firing) {
    if (all || !taken_.contains(labels)) add(labels, alert, now + lifetime);
  }
  for (const auto& [labels, alert] : taken_) {
    if (!firing.contains(labels)) add(labels, alert, now - kSafelyPast);
  }
  if (all || !body.empty()) bodies.push_back(dump(body));
  return bodies;
}

Outcome Alertmanager::post(std::span<const std::string> bodies, const std::stop_token& stop) {
  for (const std::string& body : bodies) {
    const http_client::Response response = client_.post(body, {kJsonType}, stop);
    if (!response.accepted()) return {response.problem, response.retry_after};
    if (!response.date) continue;
    const Milliseconds lead = *response.date + 500ms - wall_time();
    if (abs(lead - lead_) > kClockTolerance) lead_ = lead;
  }
  return {};
}

}  // namespace perfmgr::alerts
