#pragma once

#include "fabric/routes.h"
#include "perfmgr/history/table_age.h"
#include "perfmgr/reports/report.h"

// What `route` and `routes` say alike.
namespace perfmgr::commands {

std::string port_text(const history::PeriodNames& names, PortKey port);

std::string_view end_name(RouteEnd end);  // "no_entry"
// "leaf07 has no route to it". The place is as in RouteFault.
std::string end_text(const history::PeriodNames& names, RouteEnd end, PortKey place);

// Adds the time asked about, how far the tables can be believed, and what they leave out.
void add_table_age(history::Source& source, const history::PeriodNames& names,
                   const history::TableAge& age, reports::Report& report);

}  // namespace perfmgr::commands
