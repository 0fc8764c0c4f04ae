#pragma once

#include <stop_token>

#include "base/boot.h"

namespace perfmgr {

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
  virtual Time wall() const = 0;
  virtual Boot boot() const = 0;
  virtual void sleep_until(Instant deadline, const std::stop_token& stop = {}) = 0;
};

class SystemClock final : public Clock {
 public:
  Instant now() const override { return std::chrono::steady_clock::now(); }
  Time wall() const override { return wall_time(); }
  Boot boot() const override { return this_boot(); }
  void sleep_until(Instant deadline, const std::stop_token& stop = {}) override;
};

// Time passes only by sleeping, which takes none. For one thread.
class VirtualClock final : public Clock {
 public:
  explicit VirtualClock(Time start) : wall_at_zero_(start) {}

  Instant now() const override { return now_; }
  Time wall() const override {
    return wall_at_zero_ + std::chrono::floor<Milliseconds>(now_.time_since_epoch());
  }
  Boot boot() const override { return {boot_id_, wall_at_zero_ + booted_}; }
  void sleep_until(Instant deadline, const std::stop_token& = {}) override {
    if (deadline > now_) now_ = deadline;
  }
  void step_wall(Milliseconds by) { wall_at_zero_ += by; }
  // Until the first, the boot is unknown.
  void reboot() {
    ++boot_id_;
    booted_ = wall() - wall_at_zero_;
  }

 private:
  Instant now_{};
  Time wall_at_zero_;
  uint64_t boot_id_ = 0;
  Milliseconds booted_{};
};

}  // namespace perfmgr
