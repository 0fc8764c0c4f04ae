#pragma once

#include "perfmgr/history/usage.h"

namespace perfmgr::history {

// The store keeps sums over all switch ports and over all others, so a large fabric can be added up
// at the cost of one port. They lose which port did what: links count as of their mean rate.
class FabricSums {
 public:
  // None if reading each port is quick enough, or the scope is not all of one or both of those
  // sets.
  static std::optional<FabricSums> of(const Scope& scope, Period period, CounterSet counters);

  // Adds each step to the usage that `usage_at` gives for what was read of it.
  void read(Period period, Milliseconds step, CounterSet counters,
            const std::function<Usage&(Period)>& usage_at) const;

 private:
  struct Side {
    size_t ports = 0;  // that are up
    LinkScale mean;
    bool uniform = true;
  };

  explicit FabricSums(Source& source) : source_(source) {}
  void add(const Side& side, std::span<const Summary> parts, Period period, CounterSet counters,
           Usage& usage) const;

  Source& source_;
  std::vector<Period> silences_;  // one silent device is too few to show in the sums
  std::array<Side, 2> sides_;     // switches, others
};

}  // namespace perfmgr::history
