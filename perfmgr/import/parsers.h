#pragma once

#include <string>
#include <vector>

#include "perfmgr/import/snapshot.h"
#include "perfmgr/import/tables.h"

// One function for each kind of file. They throw Error with the file's name and the line.
namespace perfmgr::imports {

struct Parsed {
  Snapshot snapshot;
  std::optional<Time> time;  // if the file says when it was made
  std::vector<std::string> notes;
};

Parsed parse_db_csv(TextFile& file);
Parsed parse_cables(TextFile& file);
// The output of ibnetdiscover, in any form that has the links.
Parsed parse_topology(TextFile& file);
// The output of ibroute and dump_fts, OpenSM's dumps, and ibdiagnet2.fdbs.
Parsed parse_routes(TextFile& file);

// The parts of parse_db_csv that follow the topology.
void read_counters(Tables& tables, Snapshot& snapshot);
void read_hardware(Tables& tables, Parsed& parsed);

}  // namespace perfmgr::imports
