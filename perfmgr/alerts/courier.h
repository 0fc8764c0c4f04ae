#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "perfmgr/alerts/settings.h"
#include "perfmgr/alerts/source.h"

namespace perfmgr::alerts {

// The thread of one route: it delivers when woken, and backs off while the route fails.
class Courier {
 public:
  Courier(Source source, Route route, std::vector<std::string> all_routes);

  void wake();
  // Ends any backoff, for one more attempt.
  void hurry();
  // Returns once an attempt that began after the last wake or hurry has ended.
  void wait_until_done(Instant deadline, const std::stop_token& stop);
  void request_stop() { thread_.request_stop(); }

 private:
  void work(const std::stop_token& stop);
  // Returns the number of the request that the coming attempt answers.
  uint64_t await_turn(std::optional<Instant> due, bool backing_off, const std::stop_token& stop);

  const Source source_;
  const Route route_;
  const std::vector<std::string> all_routes_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t requested_ = 1;
  uint64_t answered_ = 0;
  bool hurried_ = false;
  std::jthread thread_;
};

}  // namespace perfmgr::alerts
