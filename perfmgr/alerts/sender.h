#pragma once

#include <optional>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/settings.h"

namespace perfmgr::alerts {

struct Outcome {
  std::string problem;  // printable; empty if it was delivered
  std::optional<Milliseconds> retry_after;

  bool delivered() const { return problem.empty(); }
};

// Makes one attempt on one route, within the route's timeout. One thread at a time.
class Sender {
 public:
  explicit Sender(Route route);

  const Route& route() const { return route_; }

  // To an Alertmanager, this is an alert that ends by itself after a few minutes.
  Outcome send(const Message& message, const std::stop_token& stop = {});
  // For a webhook or an Alertmanager.
  Outcome post(std::span<const std::string> bodies, const std::stop_token& stop);

 private:
  Route route_;
  std::optional<http_client::Client> client_;
};

}  // namespace perfmgr::alerts
