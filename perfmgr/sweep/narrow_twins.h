#pragma once

#include "perfmgr/sweep/targets.h"

// Error counters have a narrow twin in PortCounters, which is used where the 64-bit one is wrong:
// on ConnectX-7, kMayBeDead stay at 0 while their twins count, and one has leapt to 2^64 - 40.
// Each counter of a reading comes from one width alone, so nothing is counted twice.
namespace perfmgr::sweep {

// Those of a port's fresh 64-bit counters that hold more errors than any link could have had.
CounterSet impossible_counts(const Reading& reading);

// Those of a port's fresh 64-bit counters that only their twins can vouch for.
CounterSet doubtful_counters(const PolledPort& port, const Device& device);

// Whether the twins were 0 at the last reading, and nothing hints that they have moved since.
bool twins_are_quiet(const PolledPort& port, CounterSet doubtful);

// Puts the twins in place of the doubtful counters. Unless `trusting`, it changes nothing and
// returns false if they have moved in a reply whose other counters look like noise.
bool take_twins(PolledPort& port, CounterSet doubtful, mad::PmaData port_counters, bool trusting);

}  // namespace perfmgr::sweep
