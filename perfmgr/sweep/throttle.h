#pragma once

#include <algorithm>

#include "perfmgr/sweep/settings.h"

namespace perfmgr::sweep {

// When the next MAD may go, after one that was due at `turn` and went at `now`.
inline Instant next_turn(Instant turn, unsigned per_second, Instant now) {
  // Waits are whole milliseconds, so sends may catch up on a few.
  constexpr Milliseconds kBurst{2};
  return std::max(turn, now - kBurst) + Instant::duration(std::chrono::seconds(1)) / per_second;
}

// How many MADs may be in flight, and how soon the next may go.
class Throttle {
 public:
  explicit Throttle(const Settings& settings) : settings_(settings) {}

  unsigned window() const {
    const unsigned usual = settings_.max_outstanding - std::min(cut_, deepest_cut());
    return beside_scan_ ? std::min(usual, 2 * settings_.max_smps) : usual;
  }

  // A scan takes about twice as many MADs as a sweep, so a sweep with twice its window still ends
  // first. A wider window would only make the scan's MADs queue behind the sweep's.
  void set_beside_scan(bool beside) { beside_scan_ = beside; }

  // Retries and probes hold their place for a whole timeout, so they get only part of the window.
  unsigned probe_window() const { return std::max(1U, window() / 4); }

  bool is_cut() const { return cut_ > 0; }
  Instant next_send() const { return next_send_; }

  void sent(Instant now) {
    const unsigned rate = settings_.max_mads_per_second;
    if (rate > 0) next_send_ = next_turn(next_send_, rate, now);
  }

  void answered() {
    constexpr unsigned kAnswersPerStep = 64;
    if (cut_ > 0 && ++answers_ % kAnswersPerStep == 0) --cut_;
  }

  // A MAD was lost to a device that is alive. Losses within one timeout have one cause.
  void lost(Instant now) {
    if (now < next_cut_) return;
    next_cut_ = now + settings_.timeout;
    cut_ = std::min(cut_ + (window() + 3) / 4, deepest_cut());
  }

 private:
  unsigned deepest_cut() const {
    return settings_.max_outstanding - std::max(1U, settings_.max_outstanding / 16);
  }

  const Settings& settings_;
  bool beside_scan_ = false;
  unsigned cut_ = 0;
  unsigned answers_ = 0;
  Instant next_cut_ = Instant::min();
  Instant next_send_ = Instant::min();
};

}  // namespace perfmgr::sweep
