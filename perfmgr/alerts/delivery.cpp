#include "perfmgr/alerts/delivery.h"

#include <algorithm>

#include "perfmgr/health/freshness.h"

namespace perfmgr::alerts {
namespace {

using std::chrono::steady_clock;

// What was sent within this time is sent again after a crash.
constexpr Milliseconds kStoreEvery{100};
// Then the queue is read again, so that new critical incidents need not wait behind warnings.
constexpr Milliseconds kLongestPass{5000};
// As Prometheus does: three sends in a row may be lost before an alert ends.
constexpr int kResendsInALifetime = 4;

}  // namespace

Delivery::Delivery(const Source& source, const Route& route, std::vector<std::string> all_routes)
    : resend_(route.resend),
      from_cron_(source.run.one_shot),
      outbox_(source, route, std::move(all_routes)),
      sender_(route) {
  if (route.kind == RouteKind::Alertmanager) alertmanager_.emplace(route, outbox_.state().firing);
}

Outcome Delivery::send_each(std::span<const storage::Notification> queue,
                            const std::stop_token& stop) {
  const Instant start = steady_clock::now();
  Instant stored = start;
  for (const storage::Notification& notification : queue) {
    if (const auto message = outbox_.message_for(notification.notice)) {
      Outcome outcome = sender_.send(*message, stop);
      if (!outcome.delivered()) {
        outbox_.mark_refused(notification);
        return outcome;
      }
    }
    outbox_.mark_sent(notification);
    if (stop.stop_requested() || steady_clock::now() - start > kLongestPass) break;
    if (steady_clock::now() - stored > kStoreEvery) {
      outbox_.store();
      stored = steady_clock::now();
    }
  }
  return {};
}

// To an Alertmanager the queue only says when to post.
Outcome Delivery::send_state(std::span<const storage::Notification> queue,
                             const std::stop_token& stop) {
  const bool due = !next_resend_ || *next_resend_ <= steady_clock::now();
  if (queue.empty() && !due) return {};
  const std::vector<Message> firing = outbox_.firing(wall_time());
  const Milliseconds lifetime =
      std::max(resend_ * kResendsInALifetime,
               from_cron_ ? health::cron_lifetime(outbox_.cadence()) : Milliseconds());
  const bool all = due || from_cron_;
  Outcome outcome = all ? alertmanager_->resend(firing, lifetime, stop)
                        : alertmanager_->update(firing, lifetime, stop);
  if (!outcome.delivered()) {
    next_resend_.reset();
    return outcome;
  }
  for (const storage::Notification& notification : queue) outbox_.mark_sent(notification);
  if (all) {
    outbox_.state().firing = alertmanager_->remember();
    next_resend_ = steady_clock::now() + resend_;
  }
  return {};
}

Outcome Delivery::run(const std::stop_token& stop) {
  outbox_.store();
  while (!stop.stop_requested()) {
    const std::vector<storage::Notification> queue = outbox_.waiting();
    Outcome outcome = alertmanager_ ? send_state(queue, stop) : send_each(queue, stop);
    // Being stopped is not the route's fault.
    if (!stop.stop_requested()) outbox_.state().problem = outcome.problem;
    outbox_.store();
    if (!outcome.delivered() || queue.empty()) return outcome;
  }
  return {};
}

}  // namespace perfmgr::alerts
