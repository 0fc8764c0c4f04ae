#pragma once

#include "fabric/counters.h"
#include "perfmgr/history/source.h"

// Keeps a time that was not recorded from passing for one in which nothing happened.
namespace perfmgr::history {

// Whether a change in the period could have been seen. Notes why not, or how much is missing.
bool was_watched(Source& source, Period period);

// The longest time between sweeps that was set in the period. None if it was all in health mode,
// which stores samples only when errors grow.
std::optional<Milliseconds> longest_interval(Source& source, Period period);

// Notes it if the earliest record has to stand in for that time.
void note_if_before_recording(Source& source, Time time);

// Notes it if these counters include traffic, which health mode does not record.
void note_health_mode(Source& source, CounterSet counters);

}  // namespace perfmgr::history
