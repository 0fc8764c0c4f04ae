#pragma once

#include "fabric/event.h"
#include "perfmgr/history/events.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// It has no rows until it is given a stream that calls write_events.
reports::Table events_table();
void write_events(const history::PeriodNames& names, std::span<const Event> events,
                  reports::RowSink& sink);

}  // namespace perfmgr::commands
