#include "perfmgr/alerts/notifier.h"

#include "perfmgr/alerts/delivery_thread.h"

namespace perfmgr::alerts {

Notifier::Notifier(Source source, const Settings& settings)
    : source_(std::move(source)), settings_{.destinations = {}} {
  reconfigure(settings);
}

Notifier::~Notifier() { stop_threads(); }

void Notifier::stop_threads() {
  for (const auto& thread : threads_) thread->request_stop();
  threads_.clear();
}

void Notifier::wake() {
  for (const auto& thread : threads_) thread->wake();
}

void Notifier::finish(Milliseconds limit, const std::stop_token& stop) {
  const Instant deadline = std::chrono::steady_clock::now() + limit;
  for (const auto& thread : threads_) thread->hurry();
  for (const auto& thread : threads_) thread->wait_until_done(deadline, stop);
}

void Notifier::reconfigure(const Settings& settings) {
  if (settings == settings_) return;
  stop_threads();
  settings_ = settings;
  std::vector<std::string> names;
  for (const Destination& destination : settings.destinations) names.push_back(destination.name);
  for (const Destination& destination : settings.destinations) {
    threads_.push_back(std::make_unique<DeliveryThread>(source_, destination, names));
  }
}

}  // namespace perfmgr::alerts
