#pragma once

#include "fabric/event.h"
#include "perfmgr/history/events.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// It has no rows until it is given a stream that calls write_events.
reports::Table events_table();
void write_events(const history::PeriodNames& names, std::span<const Event> events,
                  reports::RowSink& sink);

// The event's detail. Events hold no names, so a port that it gives by GUID is named here.
std::string detail_of(const Event& event, const history::PeriodNames& names);

}  // namespace perfmgr::commands
