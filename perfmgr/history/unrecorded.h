#pragma once

#include "perfmgr/history/context.h"

// Keeps a time that was not recorded from passing for one in which nothing happened.
namespace perfmgr::history {

// Whether a change in the period could have been seen. Notes why not, or how much is missing.
bool was_watched(Context& context, Period period);

// The longest time between sweeps that was set in the period. None if it was all in health mode,
// which stores samples only when errors grow.
std::optional<Milliseconds> longest_interval(Context& context, Period period);

// The times at which some device gave no counters, if they reach into the period.
std::vector<Period> silences_in(Context& context, Period period);

// Notes it if the earliest record has to stand in for that time.
void note_if_before_recording(Context& context, Time time);

}  // namespace perfmgr::history
