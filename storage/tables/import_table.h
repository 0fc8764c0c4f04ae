#pragma once

#include <string>
#include <vector>

#include "storage/database.h"

// The table `imports`: the snapshots from which an imported history is made, and can be made again.
namespace perfmgr::storage {

struct ImportedSnapshot {
  Time time;
  std::string source;  // the file that it came from
  std::vector<uint8_t> data;
};

// Oldest first.
std::vector<Time> read_import_times(Database& database);
// There must be one at that time.
ImportedSnapshot read_import(Database& database, Time time);
std::optional<Time> find_import(Database& database, std::span<const uint8_t> data);
void write_import(Database& database, const ImportedSnapshot& snapshot);

// How many of the oldest snapshots the rest of the file is made from. None if it must be made
// again, because one of those has changed or an older one has come.
std::optional<size_t> count_recorded_imports(Database& database);

// Gives `history` the contents of `rebuilt`, but for its own snapshots and its silences of ports,
// all or nothing. Readers may stay connected.
void replace_history(Database& history, Database& rebuilt);

}  // namespace perfmgr::storage
