#pragma once

#include "fabric/event.h"
#include "perfmgr/history/selection.h"

namespace perfmgr::history {

// Whether either end of the event is one of the selections, which are sorted. An event of a whole
// node is about each of its ports.
bool concerns(const Event& event, std::span<const naming::Selection> selections);

// As concerns(), and not if it happened to an adapter while that was in another host.
bool concerns_in_tenure(const PeriodNames& names, const Event& event,
                        std::span<const naming::Selection> selections);

// The period's events that concern the selections, or all if there are none. Oldest first, and the
// latest `limit` of them.
std::vector<Event> read_events(Source& source, Period period, const Selected& selected,
                               std::vector<EventKind> kinds = {}, size_t limit = SIZE_MAX);

// The part of the period that has events, in days, so that years of them need not be held at once.
std::vector<Period> days_with_events(Source& source, Period period);

}  // namespace perfmgr::history
