#pragma once

#include "fabric/sweep_record.h"
#include "perfmgr/alerts/sender.h"
#include "storage/database.h"
#include "storage/health_outbox.h"

namespace perfmgr::alerts {

// Works off one route's queue in the database. Its calls throw Error if the database fails them.
class Delivery {
 public:
  // Makes the route known to the monitor, and forgets any that is not among `all_routes`.
  Delivery(const std::string& database_path, Route route, std::span<const std::string> all_routes);

  // Sends until the queue is empty, an attempt fails or it is stopped.
  Outcome run(const std::stop_token& stop);

  // When it wants to run again even if nothing new is queued.
  std::optional<Instant> next_resend() const { return next_resend_; }

 private:
  void enrol(std::span<const std::string> all_routes);
  Message message_for(const Notice& notice, Incident incident);
  Outcome send_each(std::span<const storage::Notification> batch, const std::stop_token& stop);
  Outcome send_state(std::span<const storage::Notification> queued, const std::stop_token& stop);
  void store_progress();

  storage::Database database_;
  Sender sender_;
  RunInfo run_;
  storage::RouteState state_;
  storage::RouteState stored_state_;
  // Held until they are stored, so that a full disk does not cause anything to be sent twice.
  std::vector<int64_t> delivered_;
  std::optional<int64_t> refused_;
  std::optional<Instant> next_resend_;
};

}  // namespace perfmgr::alerts
