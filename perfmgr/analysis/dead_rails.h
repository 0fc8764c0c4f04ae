#pragma once

#include "perfmgr/history/selection.h"

namespace perfmgr::analysis {

// A port of one of a job's hosts that was down, or left in Init, while that host was running.
struct DeadRail {
  PortKey port;
  PortKey far_end;
  std::optional<Time> went_down;  // none if that event is no longer kept
  std::optional<Time> came_back;  // none if it was down to the end
  bool switch_gone = false;       // the switch of its far end could not be reached
};

// Those that were dead when the period began or when it ended, less any that an operator has
// accepted as taken out. A host with no active rail is taken to be off, unless `all_ran` says that
// every host was in the job.
std::vector<DeadRail> find_dead_rails(history::Source& source, const history::Selected& hosts,
                                      Period period, bool all_ran);

// A sentence that names both ends, and says when it was down.
std::string describe(const DeadRail& rail, const Names& names, Period period);

}  // namespace perfmgr::analysis
