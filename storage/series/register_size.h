#pragma once

#include <algorithm>

#include "storage/granularity.h"
#include "storage/retention.h"

namespace perfmgr::storage {

// What readings of NVIDIA's registers add to the estimates in retention.h, in either mode.
struct RegisterSize {
  uint64_t per_day = 0;
  uint64_t steady = 0;
};

inline RegisterSize estimate_register_size(size_t ports, Milliseconds interval,
                                           const Retention& retention) {
  // Bytes for each port, with the slack in its pages, as simulated fabrics take them.
  constexpr double kErrorRates = 2.6;  // a reading
  constexpr double kOthers = 30;       // half an hour of the rest, and of hourly sums
  constexpr double kLasting = 145;     // a day of the sums that outlive the readings
  using std::chrono::minutes;
  const auto days = [](Milliseconds time) { return seconds_in(time) / 86'400; };
  const double recent = kErrorRates / days(std::max<Milliseconds>(interval, minutes(5))) +
                        kOthers / days(std::max<Milliseconds>(interval, minutes(30)));
  const double steady = recent * days(age_limit(retention, Level::Minutes)) +
                        kLasting * days(age_limit(retention, Level::Hours));
  return {uint64_t(double(ports) * (recent + kLasting)), uint64_t(double(ports) * steady)};
}

}  // namespace perfmgr::storage
