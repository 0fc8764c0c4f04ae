#pragma once

#include "fabric/routes.h"
#include "storage/database.h"

namespace perfmgr::storage {

// The switches' tables as they were at that time. The database must outlive the result.
Routing read_routing(Database& database, Time at);

}  // namespace perfmgr::storage
