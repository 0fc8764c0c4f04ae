#pragma once

#include <optional>
#include <vector>

#include "base/boot.h"

namespace perfmgr {

// How the wall clock stood from one sweep on. Each boot and each step of the clock begins another.
struct ClockSetting {
  Boot boot;
  Time before;          // the end of the sweep before, by the setting before
  Time since;           // the start of its first sweep
  Milliseconds step{};  // by how much more the clock moved between those than time passed
};

// Sweeps are dated by the wall clock, right or wrong, since nothing tells which it is. This says
// how much time really passed between two such dates.
class ClockHistory {
 public:
  // The oldest setting comes first.
  ClockHistory(std::vector<ClockSetting> settings, std::optional<Time> end_of_last_sweep)
      : settings_(std::move(settings)), last_end_(end_of_last_sweep) {}

  const std::vector<ClockSetting>& settings() const { return settings_; }

  // Takes in each sweep of a run. Returns the step that the clock has made since the one before.
  Milliseconds follow(Boot boot, Period sweep);

  // What the clock, as it is set now, would have shown when it showed `then`.
  Time by_present_clock(Time then) const;

 private:
  Milliseconds step_across_boots(Boot boot, Time now) const;

  std::vector<ClockSetting> settings_;
  std::optional<Time> last_end_;
  bool running_ = false;
};

}  // namespace perfmgr
