#pragma once

#include <sys/resource.h>

namespace perfmgr {

// Adds to the niceness of the calling thread alone: on Linux each thread has its own.
inline void lower_thread_priority(int niceness) {
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

}  // namespace perfmgr
