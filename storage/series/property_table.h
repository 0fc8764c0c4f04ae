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

}  // namespace perfmgr::storage
