#pragma once

#include "perfmgr/history/groups.h"
#include "perfmgr/history/slow_history.h"
#include "perfmgr/history/usage.h"

namespace perfmgr::history {

// Reads what some groups did. Each port counts by the rate that its link had at the time, with its
// predecessors, and for its tenure alone. A `line` is an index of the chosen groups.
class Meter {
 public:
  Meter(const Groups& groups, std::span<const size_t> chosen, CounterSet counters);

  size_t ports() const { return ports_.size(); }

  void totals(Period period, const std::function<void(size_t line, const Usage&)>& visit) const;
  // In the order of time. Steps without any samples are skipped.
  void steps(Period period, Milliseconds step,
             const std::function<void(size_t line, Period, const Usage&)>& visit) const;
  // As read_slow_parts.
  void slow_parts(Period period, Milliseconds step, std::span<const SlowSeries> series,
                  const storage::SlowPartVisitor& visit) const;

 private:
  // One port that is read. A member's predecessors come just before it.
  struct ReadPort {
    uint32_t position;
    uint32_t line;
    CounterSet counters;
    bool predecessor;
    std::optional<LinkScale> scale;  // none if its rate changed, or its tenure is limited
  };

  std::vector<PortKey> keys() const;
  void add_up(Period period, std::optional<Milliseconds> interval,
              std::span<const Summary> summaries,
              const std::function<void(size_t line, const Usage&)>& visit) const;

  const Scope& scope_;
  CounterSet counters_;
  Usage no_usage_;  // what each line starts from
  std::vector<ReadPort> ports_;
};

using UsageVisitor = std::function<void(size_t group, const Usage&)>;

// Visits each of the chosen groups with its usage over the period.
void measure(const Groups& groups, std::span<const size_t> chosen, CounterSet counters,
             Period period, const UsageVisitor& visit);

}  // namespace perfmgr::history
