#include "perfmgr/alerts/delivery_thread.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/log.h"
#include "perfmgr/alerts/delivery.h"

namespace perfmgr::alerts {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kFirstBackoff = 1s;
constexpr Milliseconds kLongestBackoff = 1min;
constexpr Milliseconds kLongestRetryAfter = 15min;

void log_change(const Destination& destination, const std::string& before,
                const std::string& problem) {
  if (before.empty() == problem.empty()) return;
  if (problem.empty()) {
    log::info("The alert route '{}' works again.", destination.name);
  } else {
    log::warning("The alert route '{}' failed, and will be tried again: {}", destination.name,
                 problem);
    if (destination.kind == DestinationKind::Command && std::getenv("INVOCATION_ID"))
      log::info("{}", kSandboxNote);
  }
}

}  // namespace

DeliveryThread::DeliveryThread(Source source, Destination destination,
                               std::vector<std::string> all_names)
    : source_(std::move(source)),
      destination_(std::move(destination)),
      all_names_(std::move(all_names)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void DeliveryThread::wake() {
  const std::scoped_lock lock(mutex_);
  ++requested_;
  changed_.notify_all();
}

void DeliveryThread::hurry() {
  const std::scoped_lock lock(mutex_);
  ++requested_;
  hurried_ = true;
  changed_.notify_all();
}

void DeliveryThread::wait_until_done(Instant deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, deadline, [&] { return answered_ == requested_; });
}

DeliveryThread::Turn DeliveryThread::await_turn(std::optional<Instant> due, bool backing_off,
                                                const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto wanted = [&] { return backing_off ? hurried_ : answered_ != requested_; };
  due ? changed_.wait_until(lock, stop, *due, wanted) : changed_.wait(lock, stop, wanted);
  return {requested_, std::exchange(hurried_, false)};
}

void DeliveryThread::work(const std::stop_token& stop) {
  std::optional<Delivery> delivery;
  std::optional<Instant> due;
  Milliseconds backoff{};
  std::string problem;
  while (true) {
    const Turn turn = await_turn(due, !problem.empty(), stop);
    if (stop.stop_requested()) return;
    Outcome outcome;
    try {
      if (!delivery) delivery.emplace(source_, destination_, all_names_);
      outcome = delivery->run(turn.hurried, stop);
    } catch (const Error& error) {
      outcome.problem = error.what();
    }
    if (stop.stop_requested()) return;
    log_change(destination_, problem, outcome.problem);
    problem = outcome.problem;
    if (problem.empty()) {
      backoff = {};
      due = delivery->next_run();
    } else {
      backoff = std::clamp(backoff * 2, kFirstBackoff, kLongestBackoff);
      due = std::chrono::steady_clock::now() +
            std::clamp(outcome.retry_after.value_or(backoff), backoff, kLongestRetryAfter);
    }
    const std::scoped_lock lock(mutex_);
    answered_ = turn.request;
    changed_.notify_all();
  }
}

}  // namespace perfmgr::alerts
