#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// Follows the error counters that stand at their ceiling.
class StuckCounters {
 public:
  explicit StuckCounters(const Ledger& ledger);

  void judge(Hearing& hearing, std::span<const Sample* const> eventful);

 private:
  struct Stuck {
    CounterSet counters;
    Time read;
  };

  void update(PortKey port, CounterSet counters, Time read);
  // Those of the port's counters that its cable's incident covers.
  CounterSet blame_cable(Hearing& hearing, PortKey port, CounterSet stuck);

  std::unordered_map<PortKey, Stuck> ports_;
  std::unordered_set<PortKey> just_stuck_;
};

// "SymbolErrorCounter and PortRcvErrors"
std::string iba_names(CounterSet counters);

}  // namespace perfmgr::health
