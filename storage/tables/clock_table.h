#pragma once

#include "fabric/clock_history.h"
#include "storage/database.h"

// The table `clock_settings`, which keeps the latest few hundred.
namespace perfmgr::storage {

// The oldest first.
std::vector<ClockSetting> read_clock_settings(Database& database);
void write_clock_setting(Database& database, const ClockSetting& setting);

}  // namespace perfmgr::storage
