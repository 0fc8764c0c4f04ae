#include "base/periods.h"

namespace perfmgr {

const Periods& Periods::everything() {
  static const Periods all(Period::everything());
  return all;
}

void Periods::add(const Periods& other) {
  std::vector<Period> all = other.parts_;
  all.insert(all.end(), parts_.begin(), parts_.end());
  std::ranges::sort(all, {}, &Period::since);
  parts_.clear();
  for (const Period part : all) {
    if (parts_.empty() || parts_.back().until < part.since) parts_.push_back(part);
    parts_.back().until = std::max(parts_.back().until, part.until);
  }
}

bool Periods::contains(Time time) const {
  return std::ranges::any_of(parts_, [&](Period part) { return part.contains(time); });
}

std::vector<Period> Periods::within(Period period) const {
  std::vector<Period> found;
  for (const Period part : parts_) {
    if (part.overlaps(period)) found.push_back(overlap(part, period));
  }
  return found;
}

}  // namespace perfmgr
