#pragma once

#include <optional>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/outcome.h"
#include "perfmgr/alerts/settings.h"

namespace perfmgr::alerts {

// Makes one attempt on a route that takes one message at a time, within the route's timeout. For
// one thread.
class Sender {
 public:
  explicit Sender(Route route);

  Outcome send(const Message& message, const std::stop_token& stop = {});

 private:
  Route route_;
  std::optional<http_client::Client> client_;
};

inline constexpr std::string_view kSandboxNote =
    "Under the systemd service, a command has no /home, no sudo and a /tmp of its own.";

// Sends a test through any kind of route.
Outcome try_route(const Route& route);

}  // namespace perfmgr::alerts
