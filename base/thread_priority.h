#pragma once

#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "base/time.h"

namespace perfmgr {

// Adds to the niceness of the calling thread alone: on Linux each thread has its own.
inline void lower_thread_priority(int niceness) {
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

// Holds one piece of work to a tenth of the time while another thread has urgent work. Niceness is
// not enough for that where the processors are few. For one thread.
class WorkLimiter {
 public:
  // With no flag, it never pauses.
  explicit WorkLimiter(const std::atomic<bool>* urgent = nullptr) : urgent_(urgent) {}

  // Call it often. Work of less than one slice is never paused.
  void pause_if_needed() {
    constexpr Milliseconds kSlice{5};
    if (!urgent_ || !*urgent_ || std::chrono::steady_clock::now() < resumed_ + kSlice) return;
    for (int i = 0; i < 9 && *urgent_; ++i) std::this_thread::sleep_for(kSlice);
    resumed_ = std::chrono::steady_clock::now();
  }

 private:
  const std::atomic<bool>* urgent_;
  Instant resumed_ = std::chrono::steady_clock::now();
};

}  // namespace perfmgr
