#pragma once

#include <memory>

#include "storage/granularity.h"
#include "storage/query.h"
#include "storage/tables/port_directory.h"

// Samples or sums a few at a time, for a caller that pulls them, as SQLite does. It holds one
// transaction throughout.
namespace perfmgr::storage {

struct RowQuery {
  PortChoice ports;  // each one's cell is its number
  Period period = Period::everything();
  CounterSet counters;
  CounterSet nonzero;  // a row in which one of these did not grow may be left out
};

struct Row {
  PortId port;
  int64_t identity;  // the same whatever the query
  Time time;
  Summary counts;
};

class RowSource {
 public:
  virtual ~RowSource() = default;

  // Can be called again and again.
  virtual void start(RowQuery query) = 0;
  // Adds some more rows, or perhaps none this time. Returns false at the end.
  virtual bool fetch(std::vector<Row>& rows) = 0;
};

// Without peaks.
std::unique_ptr<RowSource> sample_rows(Database& database, ReadObserver& observer);
// A row for each port and bucket that starts in the period.
std::unique_ptr<RowSource> sum_rows(Database& database, ReadObserver& observer,
                                    const Granularity& granularity);

}  // namespace perfmgr::storage
