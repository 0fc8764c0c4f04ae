#pragma once

#include <string>
#include <vector>

// The daemon's cabling plan, kept so that a query needs neither its files nor its settings.
namespace perfmgr::storage {

class Database;

using TextPairs = std::vector<std::pair<std::string, std::string>>;

// The path and text of each file; none if the daemon has no plan.
TextPairs read_plan_files(Database& database);
void write_plan_files(Database& database, const TextPairs& files);

// A host in lower case, and a clause on a cable of it that is miswired, slow or was never there.
TextPairs read_plan_defects(Database& database);
void write_plan_defects(Database& database, const TextPairs& defects);

}  // namespace perfmgr::storage
