#pragma once

#include <span>

#include "perfmgr/history/scope.h"
#include "perfmgr/reports/cell.h"
#include "storage/slow_query.h"

// Detail counters, gauges and properties of chosen ports. What belongs to a whole device is that of
// the port's node.
namespace perfmgr::history {

// A port that counts towards a line of the answer, for its tenure alone.
struct SlowPort {
  PortKey port;
  size_t line;
  Periods tenure;
};

// One line for each.
std::vector<SlowPort> slow_ports(std::span<const End> ends);

// As storage::Reader::slow_parts, with lines for positions. A device counts once in a line. It
// notes what limits the answer.
void read_slow_parts(Source& source, std::span<const SlowPort> ports, Period period,
                     Milliseconds step, std::span<const SlowSeries> series,
                     const storage::SlowPartVisitor& visit);

// Whether an earlier release had purged the detail counters of a part of the period.
bool details_were_lost(Source& source, Period period);

// A counter's sum with its marks. It is stuck if it is saturated and counted nothing.
reports::Cell count_cell(const SlowSummary& summary);

// The ports themselves, or each of their nodes once, as port 0.
std::vector<PortKey> subjects_of(std::span<const End> ends, bool devices);

}  // namespace perfmgr::history
