#pragma once

#include "perfmgr/alerts/alertmanager.h"
#include "perfmgr/alerts/outbox.h"
#include "perfmgr/alerts/pagerduty.h"
#include "perfmgr/alerts/sender.h"

namespace perfmgr::alerts {

// Sends what is in one destination's outbox. Its calls throw Error if the database cannot be read.
class Delivery {
 public:
  Delivery(const Source& source, const Destination& destination,
           std::vector<std::string> all_names);

  // Sends until the outbox is empty, an attempt fails or it is stopped. Routes to people also stop
  // to let a storm of incidents collect, unless this is the `last_chance`.
  Outcome run(bool last_chance, const std::stop_token& stop);

  // When it wants to run again even if nothing new is queued.
  std::optional<Instant> next_run() const { return collecting_ ? last_sent_ + gap_ : next_resend_; }

 private:
  Outcome send(std::span<const storage::Notification> queue, const std::stop_token& stop);
  Outcome send_digest(std::span<const storage::Notification> queue, const std::stop_token& stop);
  Outcome send_pages(std::span<const storage::Notification> queue, const std::stop_token& stop);
  Outcome send_each(std::span<const storage::Notification> queue, const std::stop_token& stop);
  Outcome send_firing(std::span<const storage::Notification> queue, const std::stop_token& stop);
  void mark_sent_to_people(std::span<const storage::Notification> queue);

  Milliseconds resend_;
  bool from_cron_;
  Outbox outbox_;
  Sender sender_;
  std::optional<Alertmanager> alertmanager_;
  std::optional<PagerDuty> pagerduty_;
  std::optional<Instant> next_resend_;

  // For destinations to people.
  Instant last_sent_;
  Milliseconds gap_{};  // after that, until the next message
  bool collecting_ = false;
};

}  // namespace perfmgr::alerts
