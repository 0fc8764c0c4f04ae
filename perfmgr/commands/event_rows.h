#pragma once

#include "fabric/event.h"
#include "perfmgr/history/context.h"

namespace perfmgr::commands {

// Whether either end of the event is one of the selections, which are sorted. An event of a whole
// node is about each of its ports.
bool concerns(const Event& event, std::span<const naming::Selection> selections);

// As concerns(), and not if it befell an adapter while that was in another host.
bool concerns_in_tenure(history::Context& context, const Event& event,
                        std::span<const naming::Selection> selections);

// The period's events that concern the selections, or all if there are none. Oldest first, and the
// latest `limit` of them.
std::vector<Event> read_events(history::Context& context, Period period,
                               std::span<const naming::Selection> selections,
                               std::vector<EventKind> kinds = {}, size_t limit = SIZE_MAX);

// The part of the period that has events, in days, so that years of them need not be held at once.
std::vector<Period> days_with_events(history::Context& context, Period period);

// It has no rows until it is given a stream that calls write_events.
reports::Table events_table();
void write_events(history::Context& context, std::span<const Event> events, reports::RowSink& sink);

}  // namespace perfmgr::commands
