#pragma once

#include <span>

#include "perfmgr/history/period_names.h"

namespace perfmgr::history {

// How far some switches' forwarding tables can be believed at one time.
struct TableAge {
  std::optional<Time> read;  // the earliest of their last readings; none if no table is known
  bool stale = false;        // since then, something has happened that makes a manager reroute
  std::string sentence;      // which says both
};

// At the end of the names' period.
TableAge table_age(Source& source, const PeriodNames& names, std::span<const Guid> switches);

}  // namespace perfmgr::history
