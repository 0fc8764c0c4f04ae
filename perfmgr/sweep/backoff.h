#pragma once

#include <algorithm>

#include "perfmgr/mad/mad.h"

namespace perfmgr::sweep {

// Whether one device gives one background query, and how long to leave it alone if it does not.
class Backoff {
 public:
  bool has_answered() const { return answered_; }
  bool allows(Instant now) const { return now >= until_; }

  void answered() {
    *this = {};
    answered_ = true;
  }

  // `probes` is how many timeouts in a row show that a device which never answered lacks the query.
  void failed(mad::Result result, unsigned probes, Instant now) {
    using enum mad::Result;
    const bool lacking =
        !answered_ && (result == TimedOut || result == Refused || result == Unsupported);
    const unsigned most = !lacking             ? kMostFailures
                          : result == TimedOut ? probes
                          : result == Refused  ? kMostRefusals
                                               : 1;
    if (++failures_ < most) return;
    until_ = now + std::min((lacking ? kLong : kShort) * (1 << 2 * backoffs_), kLongest);
    failures_ = kMostFailures;  // so that a single failure starts the next back-off
    backoffs_ = std::min(backoffs_ + 1, 6);
  }

 private:
  // For a device that has answered before, or that says it is busy.
  static constexpr unsigned kMostFailures = 4;
  // A refusal may be about one port alone, such as the one to an aggregation node.
  static constexpr unsigned kMostRefusals = 2;
  // The first back-off from such a device, and from one that seems to lack the query. Each later
  // one is four times as long.
  static constexpr std::chrono::minutes kShort{1}, kLong{60}, kLongest{24 * 60};

  Instant until_ = Instant::min();
  bool answered_ = false;
  uint8_t failures_ = 0;  // in a row
  uint8_t backoffs_ = 0;  // in a row
};

}  // namespace perfmgr::sweep
