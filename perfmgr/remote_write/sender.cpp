#include "perfmgr/remote_write/sender.h"

#include <sys/utsname.h>

#include <atomic>

#include "base/error.h"
#include "base/log.h"
#include "base/thread_priority.h"
#include "base/units.h"
#include "perfmgr/metrics/other_series.h"
#include "perfmgr/remote_write/backlog.h"
#include "perfmgr/remote_write/encoder.h"
#include "perfmgr/remote_write/progress_file.h"
#include "perfmgr/remote_write/request_pool.h"
#include "storage/reader.h"

namespace perfmgr::remote_write {
namespace {

constexpr Milliseconds kTick{1};
// Receivers cannot take a stretch of time twice, so a clock that steps back is waited out. One that
// goes back further than this was most likely wrong before.
constexpr std::chrono::hours kLongestWaitForClock{1};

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
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  }

  void wake() {
    const std::lock_guard lock(mutex_);
    ++wakes_;
    changed_.notify_all();
  }

  bool catch_up(Milliseconds patience, const std::stop_token& stop) {
    wake();
    std::unique_lock lock(mutex_);
    for (uint64_t sent = UINT64_MAX; sent != totals().samples_sent && !stop.stop_requested();) {
      sent = totals().samples_sent;
      if (changed_.wait_for(lock, stop, patience, [&] { return wakes_served_ == wakes_; })) {
        return true;
      }
    }
    return false;
  }

  metrics::RemoteWriteTotals totals() const {
    metrics::RemoteWriteTotals totals = requests_.totals();
    totals.sent_until = sent_until_;
    return totals;
  }

 private:
  void work(const std::stop_token& stop) {
    lower_thread_priority(kNiceness);
    uint64_t wakes_seen = 0;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return wakes_ != wakes_seen; })) {
      wakes_seen = wakes_;
      lock.unlock();
      const bool sent = try_to_send(stop);
      lock.lock();
      if (stop.stop_requested()) return;
      if (sent) wakes_served_ = wakes_seen;
      changed_.notify_all();
    }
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
    state.remote_write = totals();
    state.remote_write->sent_until = period.until;  // as it will be when this arrives
    Backlog backlog(reader, std::move(state), period);
    for (const Period window : backlog.windows()) {
      backlog.enter(window);
      encoder_->begin_window(backlog.state(), window.until - kTick);
      backlog.replay(
          [&](const auto& place, auto readings) { encoder_->add_port(place, readings); });
      if (window.until == period.until) {
        encoder_->add_others(metrics::other_series(backlog.state(), settings_.collect, database_));
      }
      encoder_->end_window();
      if (!requests_.drain(stop)) throw Stopped();
      advance(window.until);
    }
  }

  void make_encoder(Shard shard, const std::stop_token& stop) {
    labels_ = with_default_labels(settings_.labels, shard);
    metrics::Labels labels;
    for (const auto& [name, value] : labels_) labels.push_back({name, value});
    encoder_.emplace(settings_.collect, std::move(labels), [this, stop](WriteRequest request) {
      limiter_.pause_if_needed();
      if (!requests_.send(std::move(request), stop)) throw Stopped();
    });
    if (before_start_) encoder_->resume(*std::exchange(before_start_, std::nullopt));
  }

  void advance(Time sent_until) {
    progress_.save(sent_until);
    sent_until_ = sent_until;
  }

  const Settings settings_;
  const std::string database_;
  const metrics::LiveStateSource live_;
  WorkLimiter limiter_;
  ProgressFile progress_;
  std::atomic<Time> sent_until_;
  RequestPool requests_{settings_};
  std::map<std::string, std::string> labels_;  // the encoder's point into these
  std::optional<Encoder> encoder_;
  // As the last run left the names and cabling, so that what has changed since gets stale markers.
  std::optional<metrics::LiveState> before_start_;
  bool unreadable_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t wakes_ = 0;
  uint64_t wakes_served_ = 0;
  std::jthread thread_;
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

metrics::RemoteWriteTotals Sender::totals() const { return worker_->totals(); }

}  // namespace perfmgr::remote_write
