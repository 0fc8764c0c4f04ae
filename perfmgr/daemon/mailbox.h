#pragma once

#include <mutex>
#include <optional>
#include <utility>

namespace perfmgr::daemon {

// Passes the latest value from one thread to another, which looks when it suits it.
template <typename Value>
class Mailbox {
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
