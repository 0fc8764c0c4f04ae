#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace perfmgr::alerts {

// Of one attempt on one route.
struct Outcome {
  std::string problem;  // printable; empty if it was delivered
  std::optional<Milliseconds> retry_after;

  bool delivered() const { return problem.empty(); }
};

}  // namespace perfmgr::alerts
