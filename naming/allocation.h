#pragma once

#include <string>

#include "base/time.h"

namespace perfmgr::naming {

// Some hosts for some time: a job, a step, a task of an array or a part of a heterogeneous job.
struct Allocation {
  std::string hosts;  // a host list
  Period period;

  bool operator==(const Allocation&) const = default;
};

}  // namespace perfmgr::naming
