#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "fabric/sweep_record.h"
#include "perfmgr/alerts/settings.h"
#include "perfmgr/health/settings.h"

namespace perfmgr::alerts {

// Tells every destination of a disk that hangs, and of its return. The Notifier cannot, since its
// queue is on that disk. The incident is not stored, and has the number 0.
class DiskAlarm {
 public:
  // `rule` is that of recording_failing. `hung_for` gives 0 while the disk answers, and is called
  // from a thread for each destination.
  DiskAlarm(const Settings& settings, const health::RuleSettings& rule, const RunInfo& run,
            const std::function<Milliseconds()>& hung_for);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace perfmgr::alerts
