#include "base/right_of_way.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <thread>
#include <utility>

namespace perfmgr {
namespace {

constexpr unsigned kPlentyOfProcessors = 8;
constexpr Milliseconds kLongestCycle{1000};
constexpr Milliseconds kBetweenLooks{5};

// No lock, which the sweep might have to wait for. A mix of two reservations is harmless.
std::atomic<Instant> reserved_from;
std::atomic<Milliseconds> reserved_interval;

Milliseconds thread_processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return Milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

bool reserved() {
  return Reservation{reserved_from, reserved_interval}.holds(std::chrono::steady_clock::now());
}

}  // namespace

bool Reservation::holds(Instant now) const {
  const Milliseconds cycle = std::min(interval, kLongestCycle);
  return now >= from && now < from + 2 * interval && (now - from) % cycle < cycle * 9 / 10;
}

Reservation reservation_for(Instant start, Milliseconds interval, SweepCost last) {
  // A sweep that mostly waited, as for a silent switch, has no use for the processors.
  const Milliseconds needed = std::min(last.took, 3 * last.processor_time) * 3 / 2;
  return {start + std::max(interval - needed, Milliseconds(0)), interval};
}

void reserve_next_sweep(Milliseconds starts_in, Milliseconds interval, Milliseconds last_took) {
  static const bool plenty = std::thread::hardware_concurrency() >= kPlentyOfProcessors;
  if (plenty) return;
  thread_local Milliseconds used{};
  const Milliseconds before = std::exchange(used, thread_processor_time());
  const Instant start = std::chrono::steady_clock::now() + starts_in;
  reserved_from = reservation_for(start, interval, {last_took, used - before}).from;
  reserved_interval = interval;
}

void give_way() {
  for (auto looks = kLongestCycle / kBetweenLooks; looks > 0 && reserved(); --looks) {
    std::this_thread::sleep_for(kBetweenLooks);
  }
}

}  // namespace perfmgr
