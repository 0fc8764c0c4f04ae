#include "fabric/clock_history.h"

#include <algorithm>
#include <utility>

namespace perfmgr {
namespace {

using namespace std::chrono_literals;
using std::chrono::abs;

constexpr Milliseconds kSmallestStep = 2s;
// No fabric keeps its counters for so long.
constexpr Milliseconds kLongestPause = std::chrono::years(5);
// A pause of unknown length is taken to be the time since the boot, up to this.
constexpr Milliseconds kUsualReboot = 10min;

}  // namespace

Milliseconds ClockHistory::follow(Boot boot, Period sweep) {
  const bool same_boot =
      !settings_.empty() && (running_ || (boot.id != 0 && boot.id == settings_.back().boot.id));
  Milliseconds step =
      same_boot ? boot.time - settings_.back().boot.time : step_across_boots(boot, sweep.since);
  if (abs(step) < kSmallestStep) step = {};
  if (!same_boot || step != 0ms) {
    settings_.push_back({boot, last_end_.value_or(sweep.since), sweep.since, step});
  }
  last_end_ = sweep.until;
  running_ = true;
  return step;
}

// Nothing measured the pause, so the clock is believed unless it cannot be, or has plainly undone
// a recent step.
Milliseconds ClockHistory::step_across_boots(Boot boot, Time now) const {
  if (!last_end_) return {};
  const Milliseconds pause = now - *last_end_;
  if (!settings_.empty()) {
    const ClockSetting& last = settings_.back();
    const Milliseconds if_undone = pause + last.step;
    const bool recent = *last_end_ - last.since < abs(last.step);
    if (recent && if_undone >= 0ms && if_undone < abs(last.step) / 4) return -last.step;
  }
  if (pause > -kSmallestStep && pause < kLongestPause) return {};
  return pause - std::clamp<Milliseconds>(now - boot.time, 1s, kUsualReboot);
}

// The time is taken to be by the setting whose sweeps are nearest to it, and by the newer of two.
Time ClockHistory::by_present_clock(Time then) const {
  Milliseconds nearest = Milliseconds::max();
  Milliseconds shift{};
  Time result = then;
  const auto consider = [&](Time since, Time until) {
    const Milliseconds distance = std::max({since - then, then - until, 0ms});
    if (distance >= nearest) return;
    nearest = distance;
    result = then + shift;
  };
  Time until = last_end_.value_or(then);
  for (size_t i = settings_.size(); i-- > 0 && nearest > 0ms;) {
    consider(settings_[i].since, until);
    shift += settings_[i].step;
    until = settings_[i].before;
  }
  consider(until, until);
  return result;
}

}  // namespace perfmgr
