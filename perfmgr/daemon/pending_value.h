#pragma once

#include <mutex>
#include <optional>
#include <utility>

namespace perfmgr::daemon {

// A value that one thread leaves for another to take. A newer one replaces one not yet taken.
template <typename Value>
class PendingValue {
 public:
  void put(Value value) {
    const std::lock_guard lock(mutex_);
    value_ = std::move(value);
  }

  std::optional<Value> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(value_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

}  // namespace perfmgr::daemon
