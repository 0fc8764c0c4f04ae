#pragma once

#include <unordered_map>

#include "perfmgr/sweep/result.h"
#include "perfmgr/sweep/targets.h"

namespace perfmgr::sweep {

// Says which devices are silent, and when that began and ended. A device behind a lossy link comes
// and goes all day, so after a relapse it has to keep answering before that counts as an event.
class SilenceTracker {
 public:
  void report(const Targets& targets, Instant now, Time time, Result& result);

 private:
  struct Silence {
    bool open = false;
    bool relapse = false;
    Instant last_silent;
  };

  std::unordered_map<DeviceIndex, Silence> silences_;  // the latest of each device
};

}  // namespace perfmgr::sweep
