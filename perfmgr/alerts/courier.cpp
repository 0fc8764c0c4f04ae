#include "perfmgr/alerts/courier.h"

#include <algorithm>
#include <cstdlib>

#include "base/log.h"
#include "perfmgr/alerts/delivery.h"

namespace perfmgr::alerts {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kFirstBackoff = 1s;
constexpr Milliseconds kLongestBackoff = 1min;
constexpr Milliseconds kLongestRetryAfter = 15min;

void log_change(const Route& route, const std::string& before, const std::string& problem) {
  if (before.empty() == problem.empty()) return;
  if (problem.empty()) {
    log::info("The alert route '{}' works again.", route.name);
  } else {
    log::warning("The alert route '{}' failed, and will be tried again: {}", route.name, problem);
    if (route.kind == RouteKind::Command && std::getenv("INVOCATION_ID"))
      log::info("{}", kSandboxNote);
  }
}

}  // namespace

Courier::Courier(Source source, Route route, std::vector<std::string> all_routes)
    : source_(std::move(source)),
      route_(std::move(route)),
      all_routes_(std::move(all_routes)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Courier::wake() {
  const std::scoped_lock lock(mutex_);
  ++requested_;
  changed_.notify_all();
}

void Courier::hurry() {
  const std::scoped_lock lock(mutex_);
  ++requested_;
  hurried_ = true;
  changed_.notify_all();
}

void Courier::wait_until_done(Instant deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, deadline, [&] { return answered_ == requested_; });
}

uint64_t Courier::await_turn(std::optional<Instant> due, bool backing_off,
                             const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto wanted = [&] { return backing_off ? hurried_ : answered_ != requested_; };
  due ? changed_.wait_until(lock, stop, *due, wanted) : changed_.wait(lock, stop, wanted);
  hurried_ = false;
  return requested_;
}

void Courier::work(const std::stop_token& stop) {
  std::optional<Delivery> delivery;
  std::optional<Instant> due;
  Milliseconds backoff{};
  std::string problem;
  while (true) {
    const uint64_t request = await_turn(due, !problem.empty(), stop);
    if (stop.stop_requested()) return;
    Outcome outcome;
    try {
      if (!delivery) delivery.emplace(source_, route_, all_routes_);
      outcome = delivery->run(stop);
    } catch (const Error& error) {
      outcome.problem = error.what();
    }
    if (stop.stop_requested()) return;
    log_change(route_, problem, outcome.problem);
    problem = outcome.problem;
    if (problem.empty()) {
      backoff = {};
      due = delivery->next_resend();
    } else {
      backoff = std::clamp(backoff * 2, kFirstBackoff, kLongestBackoff);
      due = std::chrono::steady_clock::now() +
            std::clamp(outcome.retry_after.value_or(backoff), backoff, kLongestRetryAfter);
    }
    const std::scoped_lock lock(mutex_);
    answered_ = request;
    changed_.notify_all();
  }
}

}  // namespace perfmgr::alerts
