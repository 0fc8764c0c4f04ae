#include "perfmgr/remote_write/sender.h"

#include <sys/utsname.h>

#include <atomic>

#include "base/error.h"
#include "base/log.h"
#include "base/thread_priority.h"
#include "base/units.h"
#include "perfmgr/metrics/equipment_series.h"
#include "perfmgr/metrics/other_series.h"
#include "perfmgr/remote_write/backlog.h"
#include "perfmgr/remote_write/encoder.h"
#include "perfmgr/remote_write/progress_file.h"
#include "perfmgr/remote_write/request_pool.h"
#include "perfmgr/remote_write/task_thread.h"
#include "storage/reader.h"
#include "storage/tables/clock_table.h"

namespace perfmgr::remote_write {
namespace {

constexpr Milliseconds kTick{1};
// Receivers cannot take a stretch of time twice, so a clock that steps back is waited out. One that
// goes back further than this was most likely wrong before.
constexpr std::chrono::hours kLongestWaitForClock{1};
// By default, Prometheus, Mimir and Thanos refuse what is an hour older than their newest sample.
constexpr Milliseconds kOldestAccepted = std::chrono::hours(1);
constexpr Milliseconds kMargin = std::chrono::minutes(10);

// Thrown to leave whatever is under way when a stop is requested.
struct Stopped {};

// Just after the newest reading. One dated beyond the sweep is from before the clock stepped back.
Time end_of_readings(const metrics::LiveState& state) {
  const Time limit = state.last_sweep->started + state.last_sweep->took + std::chrono::seconds(1);
  Time newest = state.last_sweep->started;
  for (const metrics::PortTotals& port : state.ports) {
    if (port.time <= limit) newest = std::max(newest, port.time);
  }
  return newest + kTick;
}

// When a clock that was behind is put right, what lies between its two readings was sent before.
Time skip_clock_steps(storage::Reader& reader, Period unsent) {
  const auto settings = storage::read_clock_settings(reader.database());
  const auto last = std::find_if(settings.rbegin(), settings.rend(),
                                 [](const ClockSetting& each) { return each.step.count() != 0; });
  const bool skips = last != settings.rend() && last->step.count() > 0 &&
                     unsent.contains(last->since) &&
                     unsent.since + std::chrono::seconds(1) >= last->before;
  return skips ? last->since : unsent.since;
}

std::map<std::string, std::string> with_default_labels(std::map<std::string, std::string> labels,
                                                       Shard shard) {
  utsname system{};
  uname(&system);
  labels.try_emplace("job", "perfmgr");
  labels.try_emplace("instance", shard.count == 1
                                     ? std::string(system.nodename)
                                     : fmt::format("{}/{}", system.nodename, shard.number));
  return labels;
}

// They point into the map.
metrics::Labels as_labels(const std::map<std::string, std::string>& map) {
  metrics::Labels labels;
  for (const auto& [name, value] : map) labels.push_back({name, value});
  return labels;
}

metrics::Selection only(metrics::Selection selection, bool health) {
  constexpr unsigned kHealth = 1U << static_cast<unsigned>(metrics::Group::Health);
  selection.groups &= health ? kHealth : ~kHealth;
  return selection;
}

}  // namespace

class Sender::Worker {
 public:
  Worker(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
         const std::atomic<bool>* sweep_is_urgent)
      : settings_(settings),
        database_(database),
        live_(std::move(live)),
        limiter_(sweep_is_urgent),
        progress_(database) {
    const std::optional<SweepStats> sweep = storage::Reader(database).last_sweep();
    const std::optional<Time> sent_until = progress_.load();
    if (sent_until) before_start_ = live_();
    advance(sent_until.value_or(sweep ? sweep->started + sweep->took + kTick : Time()));
    if (sweep) sweep_before_start_ = sweep->started;
  }

  void wake() {
    health_thread_.wake();
    backlog_thread_.wake();
  }

  bool catch_up(Milliseconds patience, const std::stop_token& stop) {
    wake();
    for (uint64_t sent = UINT64_MAX; sent != totals().samples_sent && !stop.stop_requested();) {
      sent = totals().samples_sent;
      if (backlog_thread_.wait_until_done(patience, stop) &&
          health_thread_.wait_until_done(patience, stop))
        return true;
    }
    return false;
  }

  std::string problem(const RunInfo& run) {
    const Time sent_until = sent_until_;
    const uint64_t samples = totals().samples_sent;
    const Time now = wall_time();
    // A run from cron is judged by where the one before it got to.
    const Milliseconds lag = (run.one_shot ? sweep_before_start_ : now) - sent_until;
    const std::lock_guard lock(lag_mutex_);
    if (!least_lag_ || lag < least_lag_->lag + run.interval) {
      const Milliseconds least = least_lag_ ? std::min(lag, least_lag_->lag) : lag;
      least_lag_ = LeastLag{run.one_shot ? Milliseconds() : least, now, samples};
    }
    std::string clause;
    if (lag > least_lag_->lag + std::chrono::minutes(2) + 2 * run.interval) {
      clause = sent_until == Time() ? "has not sent a whole sweep yet"
                                    : "is " + format_duration(lag) + " behind";
      if (!run.one_shot) {
        clause +=
            fmt::format(", since the receiver takes only {:.0f} samples a second",
                        double(samples - least_lag_->samples) / seconds_in(now - least_lag_->time));
      }
    } else if (windows_with_refusals_ > 1) {
      clause = "loses samples that the receiver refuses";
    } else {
      return {};
    }
    const std::string cause = requests_.last_problem();
    return fmt::format("remote write to {} {}{}", http_client::origin_of(settings_.endpoint.url),
                       clause, cause.empty() ? "" : " (" + cause + ")");
  }

  metrics::RemoteWriteTotals totals() const {
    metrics::RemoteWriteTotals totals = requests_.totals();
    totals.sent_until = sent_until_;
    return totals;
  }

 private:
  struct LeastLag {
    Milliseconds lag;
    Time time;         // when it was last about that small
    uint64_t samples;  // sent by then
  };

  bool send_health(const std::stop_token& stop) {
    if (!settings_.collect.has(metrics::Group::Health)) return true;
    metrics::LiveState state = live_();
    if (!state.last_sweep) return true;
    while (wait_for_old_backlog(state.last_sweep->started, stop)) state = live_();
    const bool commit_failed =
        std::exchange(failed_commits_, state.totals.failed_commits) != state.totals.failed_commits;
    const Time time = commit_failed ? wall_time() : end_of_readings(state) - kTick;
    health_time_ =
        time + kLongestWaitForClock < health_time_ ? time : std::max(time, health_time_ + kTick);
    if (!health_encoder_) {
      health_labels_ = with_default_labels(settings_.labels, state.run.shard);
      health_encoder_.emplace(only(settings_.collect, true), as_labels(health_labels_),
                              [this, stop](const WriteRequest& request) {
                                requests_.deliver(health_client_, request, stop);
                              });
    }
    state.remote_write = totals();
    health_encoder_->begin_window(state, health_time_);
    health_encoder_->add_others(
        metrics::other_series(state, only(settings_.collect, true), database_));
    health_encoder_->end_window();
    return true;
  }

  // A current sample would make the receiver refuse a backlog of hours. So the health series wait
  // for one, but only if at its present speed it will soon be recent. Returns whether they waited.
  bool wait_for_old_backlog(Time now, const std::stop_token& stop) {
    constexpr Milliseconds kTimeToJudgeSpeed{15'000};
    const auto behind = [&] { return now - (kOldestAccepted - kMargin) - window_end_.load(); };
    const auto pause = [&] {
      std::this_thread::sleep_for(Milliseconds(50));
      return !stop.stop_requested() && behind() > Milliseconds();
    };
    if (behind() <= Milliseconds()) backlog_too_slow_ = false;
    if (behind() <= Milliseconds() || backlog_too_slow_ || stop.stop_requested()) return false;
    // Time in which the receiver is down does not count.
    for (const uint64_t before = requests_.answers(); requests_.answers() == before && pause();) {
    }
    const Instant start = std::chrono::steady_clock::now();
    const Milliseconds at_start = behind();
    while (!backlog_too_slow_ && pause()) {
      const auto spent = std::chrono::floor<Milliseconds>(std::chrono::steady_clock::now() - start);
      const double done = 1 - seconds_in(behind()) / seconds_in(at_start);
      backlog_too_slow_ = spent > kTimeToJudgeSpeed && spent > done * kMargin;
    }
    return true;
  }

  bool try_to_send(const std::stop_token& stop) {
    try {
      send_backlog(stop);
      unreadable_ = false;
      return true;
    } catch (const Stopped&) {
      return false;
    } catch (const Error& error) {
      if (!std::exchange(unreadable_, true)) {
        log::warning("Remote write cannot read the samples, and will try again: {}", error.what());
      }
      encoder_.reset();
      requests_.drain(stop);
      return false;
    }
  }

  void send_backlog(const std::stop_token& stop) {
    metrics::LiveState state = live_();
    if (!state.last_sweep) return;
    Period period{sent_until_, end_of_readings(state)};
    if (period.since > period.until + kLongestWaitForClock) {
      log::warning("The clock has gone back. The receiver may refuse samples until {}.",
                   format_local(period.since));
      period.since = state.last_sweep->started;
    }
    if (period.since >= period.until) return;
    if (!encoder_) make_encoder(state.run.shard, stop);

    storage::Reader reader(database_);
    reader.set_interrupt([&] {
      limiter_.pause_if_needed();
      if (stop.stop_requested()) throw Stopped();
    });
    period.since = skip_clock_steps(reader, period);
    Backlog backlog(reader, std::move(state), period);
    for (const Period window : backlog.windows()) {
      const metrics::RemoteWriteTotals before = totals();
      const Instant start = std::chrono::steady_clock::now();
      window_end_ = window.until;
      skipping_ = window.until <= skip_until_;
      window_samples_ = 0;
      backlog.enter(window);
      encoder_->begin_window(backlog.state(), window.until - kTick);
      backlog.replay([&](const auto& view, auto readings) { encoder_->add_port(view, readings); });
      if (window.until == period.until) {
        encoder_->add_others(
            metrics::other_series(backlog.state(), only(settings_.collect, false), database_));
        add_equipment(backlog.state(), window.until);
      }
      encoder_->end_window();
      if (!requests_.drain(stop)) throw Stopped();
      const uint64_t refused = totals().samples_refused - before.samples_refused;
      windows_with_refusals_ = refused > 0 ? windows_with_refusals_ + 1 : 0;
      // A receiver that is slow even to refuse old samples would otherwise never get a new one.
      if (!skipping_ && refused > 0 && refused >= window_samples_ &&
          window.until + kOldestAccepted < wall_time()) {
        skip_until_ = window.until + 2 * std::chrono::floor<Milliseconds>(
                                             std::chrono::steady_clock::now() - start);
      }
      advance(window.until);
    }
    if (windows_with_refusals_ == 0 && sent_until_.load() + std::chrono::minutes(1) > wall_time())
      requests_.clear_problem();
    health_thread_.wake();  // to say how far it has come
  }

  // These change minutes apart, and a receiver looks back five minutes for a sample.
  void add_equipment(const metrics::LiveState& state, Time time) {
    if (abs(time - equipment_sent_) < std::chrono::minutes(2)) return;
    metrics::visit_equipment_series(
        state, settings_.collect, database_,
        [&](const metrics::Series& series) { encoder_->add_unmarked(series); });
    equipment_sent_ = time;
  }

  void make_encoder(Shard shard, const std::stop_token& stop) {
    labels_ = with_default_labels(settings_.labels, shard);
    encoder_.emplace(settings_.collect, as_labels(labels_), [this, stop](WriteRequest request) {
      window_samples_ += request.samples;
      if (skipping_) return requests_.drop(request);
      limiter_.pause_if_needed();
      if (!requests_.send(std::move(request), stop)) throw Stopped();
    });
    if (before_start_) encoder_->resume(*std::exchange(before_start_, std::nullopt));
  }

  void advance(Time sent_until) {
    progress_.save(sent_until);
    sent_until_ = window_end_ = sent_until;
  }

  const Settings settings_;
  const std::string database_;
  const metrics::LiveStateSource live_;
  WorkLimiter limiter_;
  ProgressFile progress_;
  std::atomic<Time> sent_until_;
  std::atomic<Time> window_end_;  // of the part of the backlog that is being sent, or was last
  RequestPool requests_{settings_};
  Time sweep_before_start_;
  std::atomic<size_t> windows_with_refusals_ = 0;  // in a row
  std::mutex lag_mutex_;
  std::optional<LeastLag> least_lag_;

  // For the health thread.
  http_client::Client health_client_{settings_.endpoint};
  std::map<std::string, std::string> health_labels_;
  std::optional<Encoder> health_encoder_;
  Time health_time_;
  uint64_t failed_commits_ = 0;
  bool backlog_too_slow_ = false;

  // For the backlog's thread.
  std::map<std::string, std::string> labels_;
  std::optional<Encoder> encoder_;
  // As the last run left the names and cabling, so that what has changed since gets stale markers.
  std::optional<metrics::LiveState> before_start_;
  bool unreadable_ = false;
  uint64_t window_samples_ = 0;
  Time skip_until_;
  Time equipment_sent_;
  bool skipping_ = false;

  TaskThread health_thread_{0, [this](const std::stop_token& stop) { return send_health(stop); }};
  TaskThread backlog_thread_{kNiceness,
                             [this](const std::stop_token& stop) { return try_to_send(stop); }};
};

Sender::Sender(const Settings& settings, const std::string& database, metrics::LiveStateSource live,
               const std::atomic<bool>* sweep_is_urgent) {
  check(settings);
  worker_ = std::make_unique<Worker>(settings, database, std::move(live), sweep_is_urgent);
}

Sender::~Sender() = default;

void Sender::wake() { worker_->wake(); }

bool Sender::catch_up(Milliseconds patience, const std::stop_token& stop) {
  return worker_->catch_up(patience, stop);
}

std::string Sender::problem(const RunInfo& run) { return worker_->problem(run); }

metrics::RemoteWriteTotals Sender::totals() const { return worker_->totals(); }

}  // namespace perfmgr::remote_write
