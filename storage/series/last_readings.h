#pragma once

#include <map>

#include "fabric/slow_reading.h"
#include "storage/tables/blob_table.h"

namespace perfmgr::storage {

// The last committed reading of each subject and source: its counters, from which the next growth
// is taken, and a digest of its properties. They are packed in memory as they are in the table
// `slow_readings`, to which a commit adds one row, and which is rewritten when it has doubled.
class LastReadings {
 public:
  // What a commit is about to replace, by port and source.
  using Changes = std::map<std::pair<PortId, uint16_t>, Bytes>;

  LastReadings(Database& database, ReadObserver& observer);

  // Without its subject, gauges and properties, and with an instant only if this run read it.
  std::optional<SlowReading> find(PortId port, uint16_t source) const;

  // Returns whether the reading's properties may differ from the last one's.
  bool prepare(PortId port, const SlowReading& reading, Changes& changes) const;
  void write(Database& database, const Changes& changes) const;
  // Once what write() wrote is committed.
  void apply(const Changes& changes);

  // If it is due, in a transaction of its own.
  void compact(Database& database);

 private:
  ByteView entry(PortId port, uint16_t source) const;
  void replace(PortId port, ByteView entry);

  std::vector<Bytes> ports_;  // by number: a section for each source
  uint64_t run_;              // tells this run's instants from those of a clock that is gone
  size_t live_bytes_ = 0;
  size_t stored_bytes_ = 0;
};

}  // namespace perfmgr::storage
