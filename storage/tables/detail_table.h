#pragma once

#include "fabric/slow_reading.h"
#include "storage/database.h"
#include "storage/query.h"
#include "storage/tables/port_directory.h"

// The tables `details` and `detail_readings`. Details are grouped in buckets of time, and within
// one by counter and port, so that a question about few ports or counters passes over the others.
namespace perfmgr::storage {

inline constexpr Milliseconds kDetailBucket = std::chrono::minutes(5);
constexpr int64_t detail_bucket(Time time) { return time.time_since_epoch() / kDetailBucket; }

void write_detail(Database& database, PortId port, const DetailSample& detail);

// Each port's in the order of time. No transaction is held while the visitor runs.
void read_details(Database& database, const SampleQuery& query, std::span<const Counter> counters,
                  const Watch& watch, const DetailVisitor& visit);

// Each replaces the last of its port and attribute. They never expire.
void write_detail_reading(Database& database, PortId port, const SlowReading& reading);
std::vector<SlowReading> read_detail_readings(Database& database, const PortDirectory& directory,
                                              Watch& watch);

}  // namespace perfmgr::storage
