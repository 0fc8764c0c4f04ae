#pragma once

#include <functional>

#include "fabric/sweep_record.h"
#include "perfmgr/health/unsaved.h"

namespace perfmgr::alerts {

// Where the destinations learn of incidents.
struct Source {
  std::string database;
  RunInfo run;
  std::function<std::shared_ptr<const health::Unsaved>()> unsaved;  // called from their threads
};

}  // namespace perfmgr::alerts
