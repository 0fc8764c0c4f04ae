#pragma once

#include <cstdint>

#include "base/time.h"

namespace perfmgr {

// One start of the machine. While `id` stays the same, a change of `time` is a step of the clock.
struct Boot {
  uint64_t id = 0;  // 0 if it is unknown
  Time time;        // the wall clock, less the time since the start
};

Boot this_boot();

}  // namespace perfmgr
