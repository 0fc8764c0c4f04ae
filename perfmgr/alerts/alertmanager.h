#pragma once

#include <span>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/outcome.h"
#include "perfmgr/alerts/settings.h"

namespace perfmgr::alerts {

// One Alertmanager, which is told what is firing rather than what has happened. For one thread.
class Alertmanager {
 public:
  // `remembered` is what remember() gave in an earlier run, or empty.
  Alertmanager(const Destination& destination, const std::string& remembered);

  // Starts the alerts that are new, to last for `lifetime`, and ends those that are not among them.
  Outcome update(std::span<const Message> firing, Milliseconds lifetime,
                 const std::stop_token& stop);
  // The same, and prolongs the rest. It posts even if nothing fires, which tries the destination.
  Outcome resend(std::span<const Message> firing, Milliseconds lifetime,
                 const std::stop_token& stop);

  // The alerts that it has taken, as JSON; empty if there are none.
  std::string remember() const;

 private:
  struct Alert {
    Labels annotations;
    Time starts;
  };
  using Alerts = std::map<Labels, Alert>;

  Outcome tell(std::span<const Message> firing, bool all, Milliseconds lifetime,
               const std::stop_token& stop);
  std::vector<std::string> bodies(const Alerts& firing, bool all, Milliseconds lifetime) const;
  Outcome post(std::span<const std::string> bodies, const std::stop_token& stop);

  Labels labels_;
  http_client::Client client_;
  Alerts taken_;
  Milliseconds lead_{};  // how far its clock is ahead of ours
};

}  // namespace perfmgr::alerts
