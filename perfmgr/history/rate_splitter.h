#pragma once

#include <deque>
#include <map>

#include "perfmgr/history/usage.h"

namespace perfmgr::history {

// Divides ports' summaries among the rates that their links had. It finds the load at all but the
// fastest, which has the rest. That is stored for most times, and the others are read together.
class RateSplitter {
 public:
  struct Result {
    Stretch stretch;
    bool blurred;  // only rollups are left, and one of them spans a change
  };

  RateSplitter(const Scope& scope, CounterSet counters) : scope_(scope), counters_(counters) {}

  // `known` is the port's summary of that period, if it has been read. It must outlive this.
  void add(uint32_t position, Period period, const Summary* known);
  void read();
  // By the order in which they were added.
  Result result(size_t number) const;

 private:
  struct Split {
    uint32_t position;
    const Summary* whole;
    Period period;
    LinkRate fastest;
    uint32_t first_load = 0, end_load = 0;  // in loads_
    bool blurred = false;
  };
  struct Wanted {
    uint32_t split, load;
  };

  storage::LoadSum in_counters(storage::LoadSum load) const;

  const Scope& scope_;
  CounterSet counters_;
  std::vector<Split> splits_;
  std::vector<ScaledLoad> loads_;
  std::deque<Summary> wholes_;  // that were not known
  std::map<std::pair<Time, Time>, std::vector<Wanted>> wanted_;
};

}  // namespace perfmgr::history
