#pragma once

#include "storage/database.h"
#include "storage/query.h"

namespace perfmgr::storage {

void write_event(Database& database, const Event& event);
std::vector<Event> read_events(Database& database, Period period, const EventFilter& filter);
std::vector<Event> read_first_events(Database& database, Period period, Milliseconds step,
                                     const EventTest& counts);

// Logs, counts and makes events of the damage that the writer has met, and forgets it.
void report_damage(Database& database, ReadObserver& observer);

}  // namespace perfmgr::storage
