#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "perfmgr/sweep/result.h"

namespace perfmgr::daemon {

// Sweeps on their way to the writer. It holds a bounded number of readings.
class ResultQueue {
 public:
  // Never waits. When the queue is full, the new result takes the place of the last one in it.
  void push(sweep::Result result);
  void wait_for_room(const std::stop_token& stop);
  // No more will come.
  void finish();

  // Waits for a result. None once the queue is finished and empty.
  std::optional<sweep::Result> pop();
  // Whether pop() would wait.
  bool idle() const;

 private:
  bool full() const;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<sweep::Result> results_;
  bool finished_ = false;
};

}  // namespace perfmgr::daemon
