#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

namespace perfmgr::http {

// A bounded queue of jobs, two of which are worked on at a time. Jobs that mostly wait for a slow
// client go on beside those two.
class Workers {
 public:
  // A job calls this once its client has proved slow, to let the next job start. It returns false
  // if too many have done so already; after true it must not be called again.
  using StepAside = std::function<bool()>;
  using Job = std::function<void(const std::stop_token&, const StepAside&)>;

  // `niceness` is added to the process's own.
  Workers(int niceness, size_t most_waiting, size_t most_slow);
  // Drops the waiting jobs, and asks those under way to stop.
  ~Workers();

  // False if too many are waiting.
  bool submit(Job job);

 private:
  void work(size_t number, const std::stop_token& stop);
  bool step_aside();

  const size_t most_waiting_;
  const size_t most_slow_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> waiting_;
  size_t working_ = 0;
  size_t slow_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace perfmgr::http
