#include "perfmgr/sweep/driver.h"

#include "base/units.h"

namespace perfmgr::sweep {
namespace {

using Outcome = mad::MadTransport::Outcome;

constexpr const char* kDeviceFailed = "the local device failed; waiting for it to return";

}  // namespace

std::optional<Result> Driver::run_until(Instant limit, const std::stop_token& stop) {
  for (Instant now = clock_.now();; now = clock_.now()) {
    if (!sweeping_ && now >= next_start()) {
      begin(now);
      now = clock_.now();
    }
    now = send_requests(now);
    if (sweeper_.note_progress(now)) continue;
    if (sweeper_.may_close(now)) return close(now, stop);
    if (now >= limit || stop.stop_requested()) return {};
    const Instant next = sweeping_ ? Instant::max() : next_start();
    wait(std::min({limit, next, port_problem_.empty() ? sweeper_.wake_at(now) : Instant::max()}),
         stop);
  }
}

// Each request gets its own time: a burst of them takes a millisecond.
Instant Driver::send_requests(Instant now) {
  for (; port_problem_.empty() && sweeper_.next_request(request_, now); now = clock_.now()) {
    if (!transport_.send(request_.mad, request_.to, request_.timeout))
      lose_port(kDeviceFailed, now);
  }
  return now;
}

void Driver::wait(Instant deadline, const std::stop_token& stop) {
  if (!port_problem_.empty() || sweeper_.in_flight() == 0) {
    return clock_.sleep_until(deadline, stop);
  }
  // A full window is refilled in bursts, which takes fewer wake-ups than one MAD for each reply.
  const size_t batch = sweeper_.window_full() ? sweeper_.in_flight() / 2 : 1;
  if (!receive(deadline)) return;
  deadline = std::min(deadline, clock_.now() + Milliseconds(1));
  for (size_t taken = 1; taken < batch && receive(deadline);) ++taken;
}

bool Driver::receive(Instant deadline) {
  const Outcome outcome = transport_.receive(incoming_, deadline);
  const Instant now = clock_.now();
  if (outcome == Outcome::Received) sweeper_.handle(incoming_, now);
  if (outcome == Outcome::Nothing) sweeper_.handle_silence(now);
  if (outcome == Outcome::Broken) lose_port(kDeviceFailed, now);
  return outcome == Outcome::Received;
}

Instant Driver::next_start() const {
  return last_start_ ? *last_start_ + sweeper_.settings().interval : Instant::min();
}

Milliseconds Driver::until_next_sweep() const {
  const Instant now = clock_.now();
  return std::chrono::ceil<Milliseconds>(std::max(next_start(), now) - now);
}

void Driver::begin(Instant now) {
  // A start that is a little late keeps the rhythm. After an overrun there is no catching up.
  const Milliseconds interval = sweeper_.settings().interval;
  last_start_ = last_start_ && now < next_start() + interval / 4 ? next_start() : now;
  sweeping_ = true;
  sweeper_.begin(now, next_start());
  if (last_) sweeper_.read_every_port();
  check_local_port(now);
}

Result Driver::close(Instant now, const std::stop_token& stop) {
  if (port_problem_.empty() && sweeper_.lost_requests()) check_local_port(now);
  follow_wall_clock();
  const Boot boot = clock_.boot();
  sweeping_ = false;
  Result result = sweeper_.close(now, *epoch_);
  result.boot = boot;
  if (last_) finish_background_queries(result, stop);
  result.events.insert(result.events.end(), events_.begin(), events_.end());
  events_.clear();
  return result;
}

void Driver::finish_background_queries(Result& result, const std::stop_token& stop) {
  // Devices that ignore an attribute cost a timeout each, and a run from cron has to end.
  constexpr std::chrono::seconds kLongest{3};
  const Instant limit = clock_.now() + kLongest;
  sweeper_.ask_remaining_queries(clock_.now());
  while (port_problem_.empty() && !stop.stop_requested()) {
    const Instant now = send_requests(clock_.now());
    if (now >= limit || !sweeper_.has_remaining_queries()) break;
    wait(std::min(limit, sweeper_.wake_at(now)), stop);
  }
  sweeper_.collect_remaining_answers(result, *epoch_);
}

void Driver::check_local_port(Instant now) {
  std::string problem = transport_.check_local_port();
  if (!problem.empty()) return lose_port(std::move(problem), now);
  if (port_problem_.empty()) return;
  port_problem_.clear();
  events_.push_back({clock_.wall(), EventKind::LocalPortUp, {}, {}, "the local port is back"});
}

void Driver::lose_port(std::string problem, Instant now) {
  if (port_problem_.empty()) {
    events_.push_back({clock_.wall(), EventKind::LocalPortDown, {}, {}, problem});
  }
  port_problem_ = std::move(problem);
  sweeper_.lose_local_port(now);
}

// The offset between the clocks is kept while it holds, so that a sample's duration is the
// difference of its times, which the store encodes in nothing.
void Driver::follow_wall_clock() {
  const Instant before = clock_.now();
  const Time wall = clock_.wall();
  const auto doubt = std::chrono::ceil<Milliseconds>(clock_.now() - before) + Milliseconds(2);
  const Time epoch = wall - std::chrono::floor<Milliseconds>(before.time_since_epoch());
  const Milliseconds step = epoch - epoch_.value_or(epoch);
  if (std::chrono::abs(step) > doubt + std::chrono::seconds(1)) {
    events_.push_back({wall,
                       EventKind::ClockStepped,
                       {},
                       {},
                       std::string("the system clock went ") +
                           (step.count() > 0 ? "ahead " : "back ") +
                           format_duration(std::chrono::abs(step))});
  }
  if (!epoch_ || std::chrono::abs(step) > doubt) epoch_ = epoch;
}

}  // namespace perfmgr::sweep
