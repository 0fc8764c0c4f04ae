#pragma once

#include "storage/reader.h"

namespace perfmgr::test {

struct SlowTotals {
  // For each series of the query, parallel to its ports; empty if none of them has that series.
  std::vector<std::vector<SlowSummary>> columns;
  storage::Coverage coverage;

  SlowSummary at(size_t position, size_t column) const {
    return columns[column].empty() ? SlowSummary() : columns[column][position];
  }
};

inline SlowTotals slow_totals(auto&& reader, const storage::SlowQuery& query) {
  SlowTotals totals;
  totals.columns.resize(query.series.size());
  const auto add = [&](size_t position, size_t column, Time, const SlowSummary& part) {
    totals.columns[column].resize(query.ports.size());
    totals.columns[column][position].add(part);
  };
  totals.coverage = reader.slow_parts(query, Period::everything().length(), add);
  return totals;
}

}  // namespace perfmgr::test
