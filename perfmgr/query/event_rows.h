#pragma once

#include "fabric/event.h"
#include "perfmgr/commands/context.h"

namespace perfmgr::query {

// Whether either end of the event is one of the selections, which are sorted. An event of a whole
// node is about each of its ports.
bool concerns(const Event& event, std::span<const naming::Selection> selections);

// As concerns(), and not if it befell an adapter while that was in another host.
bool concerns_in_tenure(commands::Context& context, const Event& event,
                        std::span<const naming::Selection> selections);

// The period's events that concern the selections, or all if there are none. Oldest first, and the
// latest `limit` of them.
std::vector<Event> read_events(commands::Context& context, Period period,
                               std::span<const naming::Selection> selections,
                               std::vector<EventKind> kinds = {}, size_t limit = SIZE_MAX);

reports::Table events_table(commands::Context& context, std::vector<Event> events);

}  // namespace perfmgr::query
