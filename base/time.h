#pragma once

#include <chrono>
#include <compare>

namespace perfmgr {

using Milliseconds = std::chrono::milliseconds;

// Wall-clock time. It can step either way, so rates never divide by a difference of these.
using Time = std::chrono::sys_time<Milliseconds>;

// Monotonic time, comparable only within one run of a program.
using Instant = std::chrono::steady_clock::time_point;

// From `since` up to, but not including, `until`.
struct Period {
  Time since;
  Time until;

  // Wide enough for any recording, and narrow enough that arithmetic on it cannot overflow.
  static constexpr Period everything() { return {Time(), Time(Milliseconds(int64_t{1} << 52))}; }

  constexpr bool contains(Time time) const { return since <= time && time < until; }
  constexpr bool overlaps(Period other) const { return since < other.until && other.since < until; }
  constexpr Milliseconds length() const { return until - since; }
  bool operator==(const Period&) const = default;
};

inline Time wall_time() {
  return std::chrono::time_point_cast<Milliseconds>(std::chrono::system_clock::now());
}

constexpr double seconds_in(Milliseconds duration) { return double(duration.count()) / 1000; }

}  // namespace perfmgr
