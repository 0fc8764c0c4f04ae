#pragma once

#include "storage/fabric_sum.h"
#include "storage/tables/registry.h"

// The table `fabric_sums`: a row for each sweep, and rollups of those by five minutes and the hour.
namespace perfmgr::storage {

std::vector<TimeKey> fabric_sum_keys();

// The time from which there are sums. A migrated file has none of what it held before.
Time fabric_sums_since(Database& database);

// The time that the sweeps in one of the finest rows lie within: on a small fabric they share rows.
Milliseconds finest_sums(size_t ports, Milliseconds interval);

// `times` are those of the sweep's stored samples. Without sums, it marks them as not added up.
// Call it before those samples are stored.
void write_fabric_sums(Database& database, Period times, Milliseconds finest,
                       const std::optional<FabricSums>& sums);

// What to do about a sweep with samples on both sides of a bucket's edge: leave both buckets
// unsummed, or count it where it began.
enum class Edges { Exact, WholeSweeps };

FabricCoverage read_fabric_sums(Database& database, Period period, Milliseconds step, Edges edges,
                                ReadObserver& observer, const FabricVisitor& visit);

}  // namespace perfmgr::storage
