#pragma once

#include <span>
#include <vector>

#include "fabric/counters.h"
#include "fabric/identity.h"
#include "perfmgr/history/source.h"

namespace perfmgr::history {

// What a port's samples cannot show. In health mode, one that is silent or stuck stores no more
// than one that is well.
struct BlindSpot {
  bool unread = false;  // at the end of the period, so that its latest errors are not known
  CounterSet stuck;     // error counters; in health mode alone, since other samples say so
};

// One for each port.
std::vector<BlindSpot> blind_spots(Source& source, std::span<const PortKey> ports, Period period);

}  // namespace perfmgr::history
