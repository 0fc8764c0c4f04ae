#pragma once

#include <map>

#include "perfmgr/sim/job.h"
#include "perfmgr/sim/random.h"
#include "perfmgr/sim/settings.h"

namespace perfmgr::sim {

// A batch system with an endless queue. It keeps most hosts busy, and a few serve as storage.
class JobMix {
 public:
  JobMix(std::vector<Host> hosts, const Settings& settings, Time start);

  // The jobs that start now.
  std::vector<Job> due(Time now);

 private:
  std::vector<size_t> allocate(size_t count);
  Job draw_job(Time now);
  Job checkpoints_of(const Job& job);

  std::vector<Host> hosts_;
  std::vector<Host> storage_;
  std::vector<bool> busy_;
  size_t busy_count_ = 0;
  std::multimap<Time, std::vector<size_t>> releases_;
  double load_;
  Time start_;
  Random random_;
};

}  // namespace perfmgr::sim
