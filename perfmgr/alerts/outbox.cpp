#include "perfmgr/alerts/outbox.h"

#include <algorithm>

#include "base/log.h"
#include "perfmgr/health/wording.h"
#include "storage/schema.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_state.h"
#include "storage/tables/names_table.h"

namespace perfmgr::alerts {
namespace {

using storage::Notification;

// Short, so that a stop is not held up; the write is tried again.
constexpr Milliseconds kLockWait{500};

void put_in_order(std::vector<Notification>& queue, const std::map<int64_t, int64_t>& refusals) {
  struct Rank {
    int64_t attempts = 0;
    bool only_warnings = true;
  };
  std::unordered_map<int64_t, Rank> ranks;
  for (const auto& [id, notice, attempts] : queue) {
    Rank& rank = ranks[notice.incident];
    rank.attempts = std::max(rank.attempts, attempts);
    rank.only_warnings &= notice.severity != Severity::Critical;
  }
  for (const auto& [incident, more] : refusals) ranks[incident].attempts += more;
  std::ranges::stable_sort(queue, {}, [&](const Notification& notification) {
    const Rank rank = ranks[notification.notice.incident];
    return std::pair(rank.attempts, rank.only_warnings);
  });
}

}  // namespace

Outbox::Outbox(const Source& source, const Destination& destination,
               std::vector<std::string> all_names)
    : source_(source),
      all_names_(std::move(all_names)),
      database_(storage::open_database(source.database, storage::Access::Write)) {
  database_.set_lock_wait(kLockWait);
  const std::vector<storage::DestinationState> known = storage::read_routes(database_);
  const auto own = std::ranges::find(known, destination.name, &storage::DestinationState::name);
  if (own != known.end()) state_ = *own;
  state_.name = destination.name;
  state_.least = destination.least;
  // Nothing is written if nothing has changed, which spares each run from cron a transaction.
  const auto configured = [&](const auto& each) {
    return std::ranges::count(all_names_, each.name);
  };
  if (own != known.end() && std::ranges::all_of(known, configured)) stored_state_ = *own;
}

std::vector<Notification> Outbox::waiting() {
  // In this order, a notice that is being stored just now is seen twice rather than never.
  unsaved_ = source_.unsaved();
  std::vector<Notification> queue;
  try {
    queue = storage::queued_notifications(database_, state_.name);
  } catch (const storage::DatabaseError&) {
    // A disk that has failed altogether is the most urgent news of all.
    if (!unsaved_) throw;
  }
  if (unsaved_) {
    for (const Notice& notice : unsaved_->notices) {
      if (notice.severity >= state_.least) queue.push_back({.notice = notice});
    }
  }
  drop_sent(queue);
  put_in_order(queue, refusals_);
  return queue;
}

void Outbox::drop_sent(std::vector<Notification>& queue) {
  decltype(sent_) offered;
  std::erase_if(queue, [&](const Notification& notification) {
    const std::pair key(notification.notice.incident, notification.notice.change);
    if (!offered.insert(key).second) return true;
    if (!sent_.contains(key)) return false;
    mark_sent(notification);
    return true;
  });
  std::erase_if(sent_, [&](const auto& key) { return !offered.contains(key); });
}

Message Outbox::message_with(const Notice& notice, Incident incident) {
  auto names = unsaved_ ? unsaved_->names
                        : std::make_shared<const Names>(
                              storage::read_names(database_, health::nodes_in(incident)));
  return {notice, std::move(incident), std::move(names), source_.run};
}

std::optional<Message> Outbox::message_for(const Notice& notice) {
  auto incident = unsaved_ && unsaved_->incidents.contains(notice.incident)
                      ? unsaved_->incidents.at(notice.incident)
                      : storage::find_incident(database_, notice.incident);
  if (!incident) return {};
  return message_with(notice, std::move(*incident));
}

std::vector<Message> Outbox::firing(Time now) {
  std::vector<Message> messages;
  const auto add = [&](const Incident& incident) {
    if (incident.closed || incident.announced < state_.least || incident.silenced(now)) return;
    messages.push_back(
        message_with({incident.id, Change::Opened, *incident.announced, now}, incident));
  };
  if (unsaved_) {
    for (const auto& [id, incident] : unsaved_->incidents) add(incident);
  } else {
    const storage::Transaction moment(database_, storage::Access::Read);
    std::ranges::for_each(storage::open_incidents(database_), add);
  }
  return messages;
}

Milliseconds Outbox::cadence() { return storage::read_health_state(database_).cadence; }

void Outbox::mark_sent(const Notification& notification) {
  sent_.emplace(notification.notice.incident, notification.notice.change);
  if (notification.id != 0) rows_sent_.insert(notification.id);
}

void Outbox::mark_refused(const Notification& notification) {
  ++refusals_[notification.notice.incident];
}

void Outbox::write_marks() {
  if (!stored_state_) {
    for (const storage::DestinationState& known : storage::read_routes(database_)) {
      if (std::ranges::count(all_names_, known.name) == 0) {
        storage::remove_route(database_, known.name);
      }
    }
  }
  if (state_ != stored_state_) storage::save_route(database_, state_);
  for (const int64_t id : rows_sent_) storage::remove_notification(database_, id);
  for (const auto& [incident, more] : refusals_) {
    storage::count_attempts(database_, state_.name, incident, more);
  }
}

void Outbox::store() {
  if (rows_sent_.empty() && refusals_.empty() && state_ == stored_state_) return;
  try {
    storage::Transaction transaction(database_, storage::Access::Write);
    write_marks();
    transaction.commit();
  } catch (const storage::DatabaseError& error) {
    log::debug("The alert route '{}' will store its progress later: {}", state_.name, error.what());
    return;
  }
  rows_sent_.clear();
  refusals_.clear();
  stored_state_ = state_;
}

}  // namespace perfmgr::alerts
