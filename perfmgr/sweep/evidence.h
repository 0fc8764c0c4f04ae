#pragma once

#include "perfmgr/sweep/roster.h"

// What a port's new reading says about whether it is that port's own. `movement` must be current.
namespace perfmgr::sweep {

// Whether data grew faster than the link can carry it.
bool outruns_link(const PolledPort& port);

// Whether errors grew or a counter stuck with no 64-bit traffic from the same moment to go by.
// Another port's old errors would then pass for new ones, and its stuck counters for a burst.
bool grew_unwitnessed(const PolledPort& port, Instant now);

// Whether `far`, the other end of the link, has a reading that this one can be held against.
bool can_witness(const PolledPort& port, const PolledPort& far);

// What one end sent, the other received, but for what passed between their readings.
bool ends_disagree(const PolledPort& port, const PolledPort& far);

// Whether its data counters are so far above the growth that would have gone unnoticed that no
// other port's would have fitted, short of a coincidence. `witness` is its far end, or null.
bool is_unmistakable(const PolledPort& port, const PolledPort* witness);

}  // namespace perfmgr::sweep
