#include "perfmgr/alerts/notifier.h"

#include "perfmgr/alerts/courier.h"

namespace perfmgr::alerts {

Notifier::Notifier(Source source, const Settings& settings)
    : source_(std::move(source)), settings_{.routes = {}} {
  reconfigure(settings);
}

Notifier::~Notifier() { stop_couriers(); }

void Notifier::stop_couriers() {
  for (const auto& courier : couriers_) courier->request_stop();
  couriers_.clear();
}

void Notifier::wake() {
  for (const auto& courier : couriers_) courier->wake();
}

void Notifier::finish(Milliseconds limit, const std::stop_token& stop) {
  const Instant deadline = std::chrono::steady_clock::now() + limit;
  for (const auto& courier : couriers_) courier->hurry();
  for (const auto& courier : couriers_) courier->wait_until_done(deadline, stop);
}

void Notifier::reconfigure(const Settings& settings) {
  if (settings == settings_) return;
  stop_couriers();
  settings_ = settings;
  std::vector<std::string> names;
  for (const Route& route : settings.routes) names.push_back(route.name);
  for (const Route& route : settings.routes) {
    couriers_.push_back(std::make_unique<Courier>(source_, route, names));
  }
}

}  // namespace perfmgr::alerts
