#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

namespace perfmgr::http {

// Threads that give way to the sweep, and a bounded queue of jobs for them.
class Workers {
 public:
  using Job = std::function<void(const std::stop_token&)>;

  // `niceness` is added to the process's own.
  Workers(size_t threads, int niceness, size_t most_waiting);
  // Drops the waiting jobs, and asks those under way to stop.
  ~Workers();

  // False if too many are waiting.
  bool submit(Job job);

 private:
  void work(const std::stop_token& stop);

  size_t most_waiting_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace perfmgr::http
