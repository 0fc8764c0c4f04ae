#include "perfmgr/health/equipment_memory.h"

#include <algorithm>
#include <cmath>

namespace perfmgr::health {
namespace {

constexpr Milliseconds kLongestPast = std::chrono::days(7);

// In hundredths of a dB. Light wanders by a few tenths with the temperature.
constexpr int kFall = 25, kRecovery = 50, kLoss = 200;
constexpr int kFewestFalls = 3;

}  // namespace

void UsualRate::add(const BitErrors& errors, Milliseconds duration) {
  if (!errors.rate(ErrorKind::Raw) || duration <= Milliseconds()) return;
  // One error is added, so that a period with none has a logarithm.
  const double logarithm = std::log((*errors.errors(ErrorKind::Raw) + 1) / errors.bits());
  const double seconds = seconds_in(duration);
  logarithm_ += float((logarithm - logarithm_) * seconds / (seconds_ + seconds));
  seconds_ = float(std::min(seconds_ + seconds, seconds_in(kLongestPast)));
}

std::optional<double> UsualRate::get() const {
  if (seconds_ < seconds_in(kShortestPast)) return {};
  return std::exp(double{logarithm_});
}

void LightTrend::add(Time time, double dbm) {
  using std::chrono::minutes;
  const auto minute = uint32_t(time.time_since_epoch() / minutes(1));
  const auto level = int16_t(std::lround(dbm * 100));
  if (minute < last_fall_) return;
  if (minutes(minute - last_fall_) > kLongestPast || level >= lowest_ + kRecovery) {
    start_ = level;
    falls_ = 0;
  } else if (level <= lowest_ - kFall) {
    falls_ = uint8_t(std::min(falls_ + 1, kFewestFalls));
  } else {
    return;
  }
  lowest_ = level;
  last_fall_ = minute;
}

std::optional<double> LightTrend::steady_loss() const {
  if (falls_ < kFewestFalls || start_ - lowest_ < kLoss) return {};
  return (start_ - lowest_) / 100.0;
}

void EndMemory::start_afresh(Time time) {
  counts_from = time;
  last_rate = 0;
  usual = {};
  earlier = recent = {};
  light = {};
}

uint64_t serial_hash(std::string_view serial) { return std::hash<std::string_view>()(serial) | 1; }

}  // namespace perfmgr::health
