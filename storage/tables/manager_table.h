#pragma once

#include "fabric/subnet_manager.h"
#include "storage/tables/registry.h"

// The table `managers`: the whole list of subnet managers, each time that it changed.
namespace perfmgr::storage {

struct ManagersSince {
  Time since;
  SubnetManagers managers;
};

TableInfo manager_table();

// Adds the list, unless it is the latest already.
void write_managers(Database& database, Time now, const SubnetManagers& managers);

// The list that was written last. None if managers have never been looked for.
std::optional<ManagersSince> latest_managers(Database& database);
// The list that held when the period began, if any did, and each that followed in it.
std::vector<ManagersSince> read_managers(Database& database, Period period);

}  // namespace perfmgr::storage
