#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "fabric/incident.h"

// The tables `health_state`, `health_memory` and `silences`.
namespace perfmgr::storage {

class Database;

struct HealthState {
  int64_t stamp = 0;  // changes with every write, so that a copy in memory can tell if it is stale
  int64_t next_incident = 1;
  Milliseconds cadence{};  // how far apart runs from cron have lately been
};

HealthState read_health_state(Database& database);
void write_health_state(Database& database, const HealthState& state);

void read_memories(Database& database,
                   const std::function<void(PortKey, std::string_view bytes)>& visit);
// Empty if the subject has none.
std::string read_memory(Database& database, PortKey subject);
// Empty bytes delete it.
void write_memory(Database& database, PortKey subject, std::string_view bytes);

// Oldest first, with any that have expired since the last was added.
std::vector<Silence> read_silences(Database& database);
// Returns its id.
int64_t add_silence(Database& database, const Silence& silence, Time now);
void remove_silence(Database& database, int64_t id);

}  // namespace perfmgr::storage
