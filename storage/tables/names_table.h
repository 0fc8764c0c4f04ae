#pragma once

#include <span>

#include "fabric/names.h"
#include "storage/database.h"

namespace perfmgr::storage {

Names read_names(Database& database);
Names read_names(Database& database, std::span<const Guid> nodes);

// Those that ended after that time, in the order that they did.
std::vector<FormerName> read_former_names(Database& database, Time after);

// Writes what differs. A rename applies to all of history, but an adapter that changes its host
// leaves a former name, which ends `now`.
void write_names(Database& database, Time now, const Names& before, const Names& after);

// Makes this connection's SQL see other names. It needs no write permission.
void overlay_names(Database& database, const Names& names);

// The absolute path of the switch map that the daemon reads; empty for none.
std::string read_switch_map_path(Database& database);
void write_switch_map_path(Database& database, std::string_view path);

}  // namespace perfmgr::storage
