#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace perfmgr::alerts {

// Of one attempt on one destination.
struct Outcome {
  std::string problem;  // printable; empty if it was delivered
  std::optional<Milliseconds> retry_after;
  std::string caveat;  // why one that was delivered may not have reached everyone

  bool delivered() const { return problem.empty(); }
};

}  // namespace perfmgr::alerts
