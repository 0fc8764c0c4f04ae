#pragma once

#include "perfmgr/history/source.h"
#include "perfmgr/reports/report.h"

namespace perfmgr::commands {

// The 95th percentile of the load on uplinks, in a period and in the one before it.
struct UplinkLoad {
  std::string sentence;
  Milliseconds step{};    // whose means the percentile is of
  reports::Table tiers;   // the uplinks of each tier together
  reports::Table leaves;  // those of each leaf together, busiest first
  bool notable = false;   // some are nearly full, or far busier or quieter than before
};

UplinkLoad uplink_load(history::Source& source, Period period);

}  // namespace perfmgr::commands
