#pragma once

#include <unordered_map>

#include "perfmgr/sweep/result.h"
#include "perfmgr/sweep/roster.h"

namespace perfmgr::sweep {

// Says which devices are silent, and when that began and ended. A device behind a lossy link comes
// and goes all day, so after a relapse it has to keep answering before that counts as an event.
class SilenceWatch {
 public:
  void report(const Roster& roster, Instant now, Time time, Result& result);

 private:
  struct Spell {
    bool open = false;
    bool relapse = false;
    Instant last_silent;
  };

  std::unordered_map<DeviceIndex, Spell> spells_;  // the latest of each device
};

}  // namespace perfmgr::sweep
