#pragma once

#include <algorithm>
#include <vector>

#include "base/time.h"

namespace perfmgr {

// The part that two periods share, if they overlap.
constexpr Period overlap(Period a, Period b) {
  return {std::max(a.since, b.since), std::min(a.until, b.until)};
}

// The shortest period that has both in it.
constexpr Period hull(Period a, Period b) {
  return {std::min(a.since, b.since), std::max(a.until, b.until)};
}

// Some of time, perhaps with breaks in it. Never empty.
class Periods {
 public:
  explicit Periods(Period period) : parts_{period} {}
  static const Periods& everything();

  void add(const Periods& other);

  bool contains(Time time) const;
  // Its parts, cut to the period, in order.
  std::vector<Period> within(Period period) const;
  bool covers(Period period) const { return within(period) == std::vector{period}; }
  Period hull() const { return {parts_.front().since, parts_.back().until}; }
  bool operator==(const Periods&) const = default;

 private:
  std::vector<Period> parts_;  // in order, and apart
};

}  // namespace perfmgr
