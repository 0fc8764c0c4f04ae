#pragma once

#include "storage/series/property_table.h"

// What gauges and properties stood at, at one time.
namespace perfmgr::storage {

using LevelVisitor = std::function<void(size_t position, GaugeValue, Time)>;

// `position` indexes `subjects`, which may repeat.
// The last reading of each gauge before `until`, a gauge at a time. It looks back three hours at
// least. `nothing_later` says that the recording ends there, which makes it several times quicker.
void visit_levels(Database& database, ReadObserver& observer, std::span<const PortKey> subjects,
                  std::span<const SlowSeries> gauges, Time until, bool nothing_later,
                  const LevelVisitor& visit);

}  // namespace perfmgr::storage
