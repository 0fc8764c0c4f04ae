#pragma once

#include "perfmgr/history/scope.h"

namespace perfmgr::history {

// When some ports of a scope are known to have been down, within the scope's period.
class Downtime {
 public:
  Downtime(const Scope& scope, std::span<const uint32_t> positions);

  // False for a time at which nothing was being recorded.
  bool was_down(PortKey port, Time time) const;

 private:
  std::unordered_map<PortKey, std::vector<Period>> down_;  // each in order
  std::vector<Period> recorded_;
};

}  // namespace perfmgr::history
