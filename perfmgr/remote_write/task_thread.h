#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "base/thread_priority.h"

namespace perfmgr::remote_write {

// A thread that runs one task whenever it has been woken since the task last began.
class TaskThread {
 public:
  // The task returns whether it succeeded. `niceness` is added to the process's own.
  TaskThread(int niceness, std::function<bool(const std::stop_token&)> task)
      : task_(std::move(task)), thread_([this, niceness](const std::stop_token& stop) {
          lower_thread_priority(niceness);
          work(stop);
        }) {}

  void wake() {
    const std::lock_guard lock(mutex_);
    ++wakes_;
    changed_.notify_all();
  }

  // Whether, within the limit, a run that began after the last wake() has succeeded.
  bool wait_until_done(Milliseconds limit, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, stop, limit, [&] { return wakes_served_ == wakes_; });
  }

 private:
  void work(const std::stop_token& stop) {
    uint64_t wakes_seen = 0;
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return wakes_ != wakes_seen; })) {
      wakes_seen = wakes_;
      lock.unlock();
      const bool succeeded = task_(stop);
      lock.lock();
      if (stop.stop_requested()) return;
      if (succeeded) wakes_served_ = wakes_seen;
      changed_.notify_all();
    }
  }

  const std::function<bool(const std::stop_token&)> task_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t wakes_ = 0;
  uint64_t wakes_served_ = 0;
  std::jthread thread_;
};

}  // namespace perfmgr::remote_write
