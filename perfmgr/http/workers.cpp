#include "perfmgr/http/workers.h"

#include <utility>

#include "base/thread_priority.h"

namespace perfmgr::http {
namespace {

constexpr size_t kJobsAtOnce = 2;

}  // namespace

Workers::Workers(int niceness, size_t most_waiting, size_t most_slow)
    : most_waiting_(most_waiting), most_slow_(most_slow) {
  for (size_t i = 0; i < kJobsAtOnce + most_slow; ++i) {
    threads_.emplace_back([this, i, niceness](const std::stop_token& stop) {
      lower_thread_priority(niceness);
      work(i, stop);
    });
  }
}

Workers::~Workers() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

bool Workers::submit(Job job) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= most_waiting_) return false;
  waiting_.push_back(std::move(job));
  if (working_ < kJobsAtOnce) changed_.notify_all();
  return true;
}

bool Workers::step_aside() {
  const std::lock_guard lock(mutex_);
  if (slow_ == most_slow_) return false;
  ++slow_;
  --working_;
  changed_.notify_all();
  return true;
}

void Workers::work(size_t number, const std::stop_token& stop) {
  // The first threads are preferred, because each thread that has worked keeps a heap.
  const auto may_start = [&] {
    return !waiting_.empty() && working_ < kJobsAtOnce && number < kJobsAtOnce + slow_;
  };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, may_start) && !stop.stop_requested()) {
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++working_;
    lock.unlock();
    bool slow = false;
    std::exchange(job, nullptr)(stop, [&] { return slow = step_aside(); });
    lock.lock();
    --(slow ? slow_ : working_);
    if (number >= kJobsAtOnce + slow_) changed_.notify_all();
  }
}

}  // namespace perfmgr::http
