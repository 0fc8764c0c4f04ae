#include "perfmgr/alerts/delivery.h"

#include <algorithm>
#include <thread>

#include "base/log.h"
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
// Between messages to people. It grows while they keep coming. Slack takes one a second.
constexpr Milliseconds kShortestGap{1100};
constexpr Milliseconds kLongestGap{60'000};

}  // namespace

Delivery::Delivery(const Source& source, const Destination& destination,
                   std::vector<std::string> all_names)
    : resend_(destination.resend),
      from_cron_(source.run.one_shot),
      outbox_(source, destination, std::move(all_names)),
      sender_(destination) {
  if (destination.kind == DestinationKind::Alertmanager)
    alertmanager_.emplace(destination, outbox_.state().firing);
  if (destination.kind == DestinationKind::PagerDuty)
    pagerduty_.emplace(destination, outbox_.state().firing);
}

Outcome Delivery::send_each(std::span<const storage::Notification> queue,
                            const std::stop_token& stop) {
  const Instant start = steady_clock::now();
  Instant stored = start;
  for (const storage::Notification& notification : queue) {
    if (const auto message = outbox_.message_for(notification.notice)) {
      Outcome outcome = sender_.send({&*message, 1}, stop);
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
Outcome Delivery::send_firing(std::span<const storage::Notification> queue,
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

void Delivery::mark_sent_to_people(std::span<const storage::Notification> queue) {
  if (queue.empty()) return;
  for (const storage::Notification& notification : queue) outbox_.mark_sent(notification);
  const Instant before = std::exchange(last_sent_, steady_clock::now());
  gap_ = last_sent_ > before + 2 * kLongestGap ? kShortestGap
                                               : std::clamp(4 * gap_, kShortestGap, kLongestGap);
}

Outcome Delivery::send_digest(std::span<const storage::Notification> queue,
                              const std::stop_token& stop) {
  std::vector<Message> messages;
  for (const storage::Notification& notification : queue) {
    if (auto message = outbox_.message_for(notification.notice))
      messages.push_back(std::move(*message));
  }
  Outcome outcome = messages.empty() ? Outcome() : sender_.send(messages, stop);
  if (!outcome.caveat.empty())
    log::warning("The alert route '{}': {}", outbox_.state().name, outcome.caveat);
  if (outcome.delivered()) mark_sent_to_people(queue);
  return outcome;
}

// A silence queues nothing, so the incidents are also looked at now and then.
Outcome Delivery::send_pages(std::span<const storage::Notification> queue,
                             const std::stop_token& stop) {
  if (queue.empty() && next_resend_ > steady_clock::now()) return {};
  Outcome outcome = pagerduty_->update(outbox_.firing(wall_time()), stop);
  outbox_.state().firing = pagerduty_->remember();
  next_resend_ = steady_clock::now() + (outcome.delivered() ? resend_ : Milliseconds());
  if (outcome.delivered()) mark_sent_to_people(queue);
  return outcome;
}

Outcome Delivery::send(std::span<const storage::Notification> queue, const std::stop_token& stop) {
  if (alertmanager_) return send_firing(queue, stop);
  if (pagerduty_) return send_pages(queue, stop);
  return sender_.takes_digests() ? send_digest(queue, stop) : send_each(queue, stop);
}

Outcome Delivery::run(bool last_chance, const std::stop_token& stop) {
  outbox_.store();
  while (!stop.stop_requested()) {
    const std::vector<storage::Notification> queue = outbox_.waiting();
    collecting_ = !queue.empty() && steady_clock::now() < last_sent_ + gap_;
    if (collecting_ && !last_chance) return {};
    if (std::exchange(collecting_, false)) std::this_thread::sleep_until(last_sent_ + kShortestGap);
    Outcome outcome = send(queue, stop);
    // Being stopped is not the destination's fault.
    if (!stop.stop_requested()) outbox_.state().problem = outcome.problem;
    outbox_.store();
    if (!outcome.delivered() || queue.empty()) return outcome;
  }
  return {};
}

}  // namespace perfmgr::alerts
