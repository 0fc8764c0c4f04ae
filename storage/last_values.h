#pragma once

#include "storage/database.h"
#include "storage/slow_query.h"

// What gauges and properties stood at, at one time. These are quick enough for a whole fabric, and
// hold nothing themselves. `position` indexes `subjects`, which may repeat.
namespace perfmgr::storage {

using PropertyVisitor = std::function<void(size_t position, Property, const PropertyContent&)>;

// The values that were held just before `until`, a property at a time.
void visit_properties(Database& database, std::span<const PortKey> subjects,
                      std::span<const Property> properties, Time until,
                      const PropertyVisitor& visit);

// Every value of the property that has given way to another, the latest to end first.
std::vector<PropertySpan> former_values(Database& database, Property property);

using LevelVisitor = std::function<void(size_t position, GaugeValue, Time)>;

// The last reading of each gauge before `until`, a gauge at a time. It looks back three hours at
// least. `nothing_later` says that the recording ends there, which makes it several times quicker.
void visit_levels(Database& database, ReadObserver& observer, std::span<const PortKey> subjects,
                  std::span<const SlowSeries> gauges, Time until, bool nothing_later,
                  const LevelVisitor& visit);

}  // namespace perfmgr::storage
