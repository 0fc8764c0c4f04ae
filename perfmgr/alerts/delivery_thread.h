#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "perfmgr/alerts/settings.h"
#include "perfmgr/alerts/source.h"

namespace perfmgr::alerts {

// The thread of one destination: it delivers when woken, and backs off while the destination fails.
class DeliveryThread {
 public:
  DeliveryThread(Source source, Destination destination, std::vector<std::string> all_names);

  void wake();
  // Ends any wait, for one more attempt.
  void hurry();
  // Returns once an attempt that began after the last wake or hurry has ended.
  void wait_until_done(Instant deadline, const std::stop_token& stop);
  void request_stop() { thread_.request_stop(); }

 private:
  void work(const std::stop_token& stop);
  struct Turn {
    uint64_t request = 0;  // the one that the coming attempt answers
    bool hurried = false;
  };
  Turn await_turn(std::optional<Instant> due, bool backing_off, const std::stop_token& stop);

  const Source source_;
  const Destination destination_;
  const std::vector<std::string> all_names_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t requested_ = 1;
  uint64_t answered_ = 0;
  bool hurried_ = false;
  std::jthread thread_;
};

}  // namespace perfmgr::alerts
