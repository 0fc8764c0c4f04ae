#pragma once

#include "base/time.h"

// On a machine with few processors, niceness alone does not keep busy threads from slowing a sweep
// that has little time to spare. So such a sweep reserves the processors, and they pause.
namespace perfmgr {

struct SweepCost {
  Milliseconds took{};
  Milliseconds processor_time{};
};

struct Reservation {
  Instant from;
  Milliseconds interval{};

  // For two intervals at most, and never in the last tenth of an interval or a second, so that a
  // sweep that is always late starves nobody.
  bool holds(Instant now) const;
};

// It begins when a sweep like the last could no longer afford to be slowed.
Reservation reservation_for(Instant start, Milliseconds interval, SweepCost last);

// Called by the sweep's thread as each sweep ends, which ends the reservation before. Never waits.
void reserve_next_sweep(Milliseconds starts_in, Milliseconds interval, Milliseconds last_took);

// Returns once no reservation holds, or after a second. Call it often in long work.
void give_way();

}  // namespace perfmgr
