#pragma once

#include "perfmgr/alerts/alertmanager.h"
#include "perfmgr/alerts/outbox.h"
#include "perfmgr/alerts/sender.h"

namespace perfmgr::alerts {

// Works off one route's outbox. Its calls throw Error if the database cannot be read.
class Delivery {
 public:
  Delivery(const Source& source, const Route& route, std::vector<std::string> all_routes);

  // Sends until the outbox is empty, an attempt fails or it is stopped.
  Outcome run(const std::stop_token& stop);

  // When it wants to run again even if nothing new is queued.
  std::optional<Instant> next_resend() const { return next_resend_; }

 private:
  Outcome send_each(std::span<const storage::Notification> queue, const std::stop_token& stop);
  Outcome send_state(std::span<const storage::Notification> queue, const std::stop_token& stop);

  Milliseconds resend_;
  bool from_cron_;
  Outbox outbox_;
  Sender sender_;
  std::optional<Alertmanager> alertmanager_;
  std::optional<Instant> next_resend_;
};

}  // namespace perfmgr::alerts
