#pragma once

#include "perfmgr/health/equipment_memory.h"

namespace perfmgr::storage {
class Database;
}

namespace perfmgr::health {

// From the week of history before `until`, where the recording ends. Call it inside a transaction.
EquipmentMemory load_equipment(storage::Database& database, const Topology& topology, Time until);

}  // namespace perfmgr::health
