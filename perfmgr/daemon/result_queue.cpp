#include "perfmgr/daemon/result_queue.h"

namespace perfmgr::daemon {

bool ResultQueue::full() const {
  constexpr size_t kMostSweeps = 64;
  constexpr size_t kMostReadings = 100'000;  // about 20 MB
  size_t readings = 0;
  for (const sweep::Result& result : results_) readings += result.readings.size();
  // However large the fabric, there is room for two: its first commit takes several sweeps.
  return results_.size() >= kMostSweeps || (results_.size() >= 2 && readings >= kMostReadings);
}

void ResultQueue::push(sweep::Result result) {
  const std::lock_guard lock(mutex_);
  if (full()) {
    sweep::Result& dropped = results_.back();
    sweep::append_bounded(dropped.events, result.events);
    sweep::append_bounded(dropped.details, result.details);
    result.events = std::move(dropped.events);
    result.details = std::move(dropped.details);
    results_.pop_back();
  }
  results_.push_back(std::move(result));
  changed_.notify_all();
}

void ResultQueue::wait_for_room(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !full(); });
}

void ResultQueue::finish() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  changed_.notify_all();
}

std::optional<sweep::Result> ResultQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return finished_ || !results_.empty(); });
  if (results_.empty()) return {};
  sweep::Result result = std::move(results_.front());
  results_.pop_front();
  changed_.notify_all();
  return result;
}

bool ResultQueue::idle() const {
  const std::lock_guard lock(mutex_);
  return results_.empty() && !finished_;
}

}  // namespace perfmgr::daemon
