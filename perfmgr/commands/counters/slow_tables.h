#pragma once

#include "fabric/slow_reading.h"
#include "perfmgr/history/scope.h"
#include "perfmgr/reports/report.h"

// The tables of gauges and properties that `export` and `history` give.
namespace perfmgr::commands {

// A row for each reading.
reports::Table gauges_table(const history::Scope& scope, std::vector<history::End> ends,
                            Period period, std::vector<Gauge> gauges);

// A row for each value that was held in the period.
reports::Table properties_table(const history::Scope& scope, std::span<const history::End> ends,
                                Period period, std::span<const Property> properties);

}  // namespace perfmgr::commands
