#include "perfmgr/alerts/disk_alarm.h"

#include "base/units.h"
#include "perfmgr/alerts/alertmanager.h"
#include "perfmgr/alerts/pagerduty.h"
#include "perfmgr/alerts/sender.h"
#include "perfmgr/mad/clock.h"

namespace perfmgr::alerts {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kTimeBetweenLooks = 1s;
constexpr Milliseconds kTimeBetweenTries = 15s;

// One destination, for the length of one hang.
class Alarm {
 public:
  Alarm(const Destination& destination, const RunInfo& run, Severity severity,
        Milliseconds hung_for)
      : destination_(destination),
        message_(monitor_message(
            Rule::RecordingFailing, severity, wall_time(),
            fmt::format(
                "the database's disk has not answered for {}, so no sweep is stored or judged",
                format_duration(hung_for)))) {
    message_.run = run;
    message_.incident.since = message_.incident.opened -= hung_for;
    if (destination.kind == DestinationKind::Alertmanager) alertmanager_.emplace(destination, "");
    if (destination.kind == DestinationKind::PagerDuty) pagerduty_.emplace(destination, "");
  }

  // Returns whether the destination has now been told of the end. A hang that it has not heard of
  // is told first, even if it is over.
  bool update(bool hangs, const std::stop_token& stop) {
    if (!told_ || (hangs && alertmanager_)) told_ |= send(stop);
    if (hangs || !told_) return false;
    message_.notice.change = Change::Resolved;
    message_.incident.closed = message_.notice.time = wall_time();
    message_.incident.resolution = "cleared";
    return send(stop);
  }

 private:
  bool send(const std::stop_token& stop) {
    const std::span<const Message> firing(&message_, message_.incident.closed ? 0 : 1);
    if (alertmanager_)
      return alertmanager_->resend(firing, 8 * kTimeBetweenTries, stop).delivered();
    if (pagerduty_) return pagerduty_->update(firing, stop).delivered();
    return Sender(destination_).send({&message_, 1}, stop).delivered();
  }

  const Destination& destination_;
  Message message_;
  std::optional<Alertmanager> alertmanager_;
  std::optional<PagerDuty> pagerduty_;
  bool told_ = false;
};

void watch(const Destination& destination, const health::RuleSettings& rule, const RunInfo& run,
           const std::function<Milliseconds()>& hung_for, const std::stop_token& stop) {
  SystemClock clock;
  std::optional<Alarm> alarm;
  Instant next_try;
  bool hung_at_last_try = false;
  for (; !stop.stop_requested(); clock.sleep_until(clock.now() + kTimeBetweenLooks, stop)) {
    const Milliseconds waited = hung_for();
    const bool hangs = waited > 0ms;
    if (!alarm && (!hangs || waited < rule.after)) continue;
    if (hangs == hung_at_last_try && clock.now() < next_try) continue;
    hung_at_last_try = hangs;
    next_try = clock.now() + kTimeBetweenTries;
    if (!alarm) alarm.emplace(destination, run, *rule.severity, waited);
    if (alarm->update(hangs, stop)) alarm.reset();
  }
}

}  // namespace

DiskAlarm::DiskAlarm(const Settings& settings, const health::RuleSettings& rule, const RunInfo& run,
                     const std::function<Milliseconds()>& hung_for) {
  for (const Destination& destination : settings.destinations) {
    if (rule.severity < destination.least) continue;
    threads_.emplace_back(
        [=](const std::stop_token& stop) { watch(destination, rule, run, hung_for, stop); });
  }
}

}  // namespace perfmgr::alerts
