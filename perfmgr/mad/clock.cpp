#include "perfmgr/mad/clock.h"

#include <condition_variable>
#include <mutex>

namespace perfmgr {

void SystemClock::sleep_until(Instant deadline, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
}

}  // namespace perfmgr
