#pragma once

#include <span>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/outcome.h"
#include "perfmgr/alerts/settings.h"

namespace perfmgr::alerts {

// One service's integration with PagerDuty's Events API v2. For one thread.
//
// Each incident is an alert, and a new one when it escalates, since PagerDuty would not page again
// for the old one. Many that are new together share an alert, which lasts until the last has ended.
class PagerDuty {
 public:
  // `remembered` is what remember() gave in an earlier run, or empty.
  PagerDuty(const Destination& destination, const std::string& remembered);

  // Triggers alerts for what is new, and resolves those with nothing left that fires.
  Outcome update(std::span<const Message> firing, const std::stop_token& stop);

  // The alerts that it may have open, as JSON; empty if there are none.
  std::string remember() const;

 private:
  struct Alert {
    std::vector<std::string> members;  // the keys that its incidents would have alone
    bool taken = false;                // if not, the trigger may or may not have arrived
  };

  void add_alerts(std::span<const Message> firing);
  Outcome post(const std::string& key, std::span<const Message> firing,
               const std::stop_token& stop);

  Labels labels_;
  std::string key_file_;
  http_client::Client client_;
  std::map<std::string, Alert> alerts_;  // by dedup_key
};

}  // namespace perfmgr::alerts
