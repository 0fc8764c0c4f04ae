#pragma once

#include "perfmgr/history/period_names.h"

namespace perfmgr::history {

// How far some switches' forwarding tables can be believed at one time.
struct TableAge {
  std::optional<Time> read;  // when all were last known to be so; none if no table is known
  bool stale = false;        // the routes may have changed since
  std::string sentence;      // which says both
};

// Of the switches in the topology, which may be part of a fabric, at the end of the names' period.
TableAge table_age(Source& source, const PeriodNames& names, const Topology& topology);

}  // namespace perfmgr::history
