#pragma once

#include "storage/codec/block.h"
#include "storage/database.h"
#include "storage/slow_query.h"

// The tables `properties` and `former_properties`.
namespace perfmgr::storage {

// Does nothing if the port has that value already.
void write_property(Database& database, PortId port, Time time, const PropertyValue& property);

// By subject, then oldest first.
std::vector<PropertySpan> read_properties(Database& database, Property property,
                                          const PropertyFilter& filter);

// `position` indexes `subjects`, which may repeat.
using PropertyVisitor = std::function<void(size_t position, Property, const PropertyContent&)>;

// The values that were held just before `until`, a property at a time. It holds none of them, and
// is quick enough for a whole fabric.
void visit_properties(Database& database, std::span<const PortKey> subjects,
                      std::span<const Property> properties, Time until,
                      const PropertyVisitor& visit);

// Every value of the property that has given way to another, the latest to end first.
std::vector<PropertySpan> former_values(Database& database, Property property);

}  // namespace perfmgr::storage
