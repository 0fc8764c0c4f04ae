#pragma once

#include <set>
#include <span>

#include "perfmgr/alerts/message.h"
#include "perfmgr/alerts/settings.h"
#include "perfmgr/alerts/source.h"
#include "storage/database.h"
#include "storage/tables/health_outbox.h"

namespace perfmgr::alerts {

// What one destination has yet to send: its queue in the database, and what the monitor could not
// store. It works on while the database cannot be written, and throws Error if it cannot be read.
class Outbox {
 public:
  Outbox(const Source& source, const Destination& destination, std::vector<std::string> all_names);

  // Each incident's notifications keep their order. Incidents that have been refused least come
  // first, so that one which a receiver never takes does not hold up the rest; then the critical.
  std::vector<storage::Notification> waiting();
  // As of the last call of waiting(). None if the incident has been purged.
  std::optional<Message> message_for(const Notice& notice);
  // The open incidents that the destination should have been told of, less the silenced.
  std::vector<Message> firing(Time now);
  // How far apart runs from cron have lately been.
  Milliseconds cadence();

  void mark_sent(const storage::Notification& notification);
  void mark_refused(const storage::Notification& notification);
  storage::DestinationState& state() { return state_; }

  // Stores the marks and the state, if it can. The first time, it also makes the destination known
  // to the monitor and forgets those that are no longer configured.
  void store();

 private:
  Message message_with(const Notice& notice, Incident incident);
  void drop_sent(std::vector<storage::Notification>& queue);
  void write_marks();

  Source source_;
  std::vector<std::string> all_names_;
  storage::Database database_;
  std::shared_ptr<const health::Unsaved> unsaved_;
  storage::DestinationState state_;
  std::optional<storage::DestinationState> stored_state_;
  // By incident and change. Each is kept until neither the database nor the monitor lists it.
  std::set<std::pair<int64_t, Change>> sent_;
  std::set<int64_t> rows_sent_;
  std::map<int64_t, int64_t> refusals_;  // by incident
};

}  // namespace perfmgr::alerts
