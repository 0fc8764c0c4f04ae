#include "perfmgr/alerts/delivery.h"

#include <algorithm>

#include "perfmgr/health/freshness.h"
#include "perfmgr/health/wording.h"
#include "storage/health_incidents.h"
#include "storage/health_state.h"
#include "storage/names_table.h"
#include "storage/reader.h"
#include "storage/schema.h"

namespace perfmgr::alerts {
namespace {

using std::chrono::steady_clock;

// Short, so that a stop is not held up; the write is tried again.
constexpr Milliseconds kLockWait{500};
// What was sent within this time is sent again after a crash.
constexpr Milliseconds kStoreEvery{100};
constexpr size_t kBatch = 500;
// As Prometheus does: three sends in a row may be lost before an alert ends.
constexpr int kResendsInALifetime = 4;

}  // namespace

Delivery::Delivery(const std::string& database_path, Route route,
                   std::span<const std::string> all_routes)
    : database_(storage::open_database(database_path, storage::Access::Write)),
      sender_(std::move(route)),
      run_(storage::Reader(database_path).status().run) {
  database_.set_lock_wait(kLockWait);
  enrol(all_routes);
}

void Delivery::enrol(std::span<const std::string> all_routes) {
  for (const storage::RouteState& known : storage::read_routes(database_)) {
    if (known.name == sender_.route().name) state_ = stored_state_ = known;
    if (std::ranges::count(all_routes, known.name) > 0) continue;
    storage::Transaction transaction(database_, storage::Access::Write);
    storage::remove_route(database_, known.name);
    transaction.commit();
  }
  state_.name = sender_.route().name;
  state_.least = sender_.route().least;
  store_progress();
}

Message Delivery::message_for(const Notice& notice, Incident incident) {
  Names names = storage::read_names(database_, health::nodes_in(incident));
  return {notice, std::move(incident), std::move(names), run_.simulated};
}

Outcome Delivery::send_each(std::span<const storage::Notification> batch,
                            const std::stop_token& stop) {
  const Instant start = steady_clock::now();
  for (const auto& [id, notice] : batch) {
    if (auto incident = storage::find_incident(database_, notice.incident)) {
      Outcome outcome = sender_.send(message_for(notice, std::move(*incident)), stop);
      if (!outcome.delivered()) {
        refused_ = id;
        return outcome;
      }
    }
    delivered_.push_back(id);
    if (stop.stop_requested() || steady_clock::now() - start > kStoreEvery) break;
  }
  return {};
}

// An Alertmanager is told what is firing, not what has happened. The queue only says when.
Outcome Delivery::send_state(std::span<const storage::Notification> queued,
                             const std::stop_token& stop) {
  const Route& route = sender_.route();
  const Time now = wall_time();
  std::vector<Message> messages;
  for (const Incident& incident : storage::open_incidents(database_)) {
    if (incident.announced < route.least || incident.silenced(now)) continue;
    messages.push_back(
        message_for({incident.id, Change::Opened, *incident.announced, now}, incident));
  }
  const Milliseconds until_next_run =
      run_.one_shot ? health::cron_lifetime(storage::read_health_state(database_).cadence)
                    : Milliseconds();
  const Time ends = now + std::max(route.resend * kResendsInALifetime, until_next_run);
  AlertmanagerPosts posts = as_alerts(messages, state_.firing, route.labels, now, ends);
  next_resend_.reset();
  Outcome outcome = sender_.post(posts.bodies, stop);
  if (!outcome.delivered()) return outcome;
  state_.firing = std::move(posts.firing);
  for (const storage::Notification& notification : queued) delivered_.push_back(notification.id);
  next_resend_ = steady_clock::now() + route.resend;
  return {};
}

void Delivery::store_progress() {
  if (delivered_.empty() && !refused_ && state_ == stored_state_) return;
  storage::Transaction transaction(database_, storage::Access::Write);
  for (const int64_t id : delivered_) storage::remove_notification(database_, id);
  if (refused_) storage::count_attempt(database_, *refused_);
  storage::save_route(database_, state_);
  transaction.commit();
  delivered_.clear();
  refused_.reset();
  stored_state_ = state_;
}

Outcome Delivery::run(const std::stop_token& stop) {
  store_progress();
  const bool by_state = sender_.route().kind == RouteKind::Alertmanager;
  while (!stop.stop_requested()) {
    const auto queued =
        storage::next_notifications(database_, state_.name, by_state ? SIZE_MAX : kBatch);
    const bool resend_due = by_state && (!next_resend_ || *next_resend_ <= steady_clock::now());
    Outcome outcome;
    if (!queued.empty() || resend_due) {
      outcome = by_state ? send_state(queued, stop) : send_each(queued, stop);
    }
    // Being stopped is not the route's fault.
    if (!stop.stop_requested()) state_.problem = outcome.problem;
    store_progress();
    if (!outcome.delivered() || queued.empty()) return outcome;
  }
  return {};
}

}  // namespace perfmgr::alerts
