#pragma once

#include <optional>
#include <span>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/outcome.h"
#include "perfmgr/alerts/settings.h"

namespace perfmgr::alerts {

// Makes one attempt on a destination that is told what has happened, within its timeout. For one
// thread.
class Sender {
 public:
  explicit Sender(Destination destination);

  // Whether it takes any number of messages as one digest. The others take one at a time.
  bool takes_digests() const;
  Outcome send(std::span<const Message> messages, const std::stop_token& stop = {});

 private:
  Outcome post(std::span<const Message> messages, const std::stop_token& stop);

  Destination destination_;
  std::optional<http_client::Client> client_;
};

inline constexpr std::string_view kSandboxNote =
    "Under the systemd service, a command has no /home, no sudo and a /tmp of its own.";

// Sends a test through any kind of destination.
Outcome try_destination(const Destination& destination);

}  // namespace perfmgr::alerts
