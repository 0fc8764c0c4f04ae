#pragma once

#include <map>

#include "fabric/event.h"
#include "perfmgr/health/memory.h"
#include "perfmgr/health/open_incidents.h"
#include "storage/tables/health_state.h"

// Loads and saves what the rules keep between sweeps. Call these inside a transaction.
namespace perfmgr::health {

OpenIncidents load_incidents(storage::Database& database);
Memories load_memories(storage::Database& database);
// An empty memory if the subject has none, or it is damaged.
Memory load_memory(storage::Database& database, PortKey subject);

// What has changed in memory and is not yet in the file.
struct Changes {
  std::map<int64_t, Incident> incidents;
  std::vector<Notice> notices;
  std::map<PortKey, Memory> memories;
  std::vector<Event> events;
  int64_t next_incident = 0;

  // Adds what has changed since the last call; `most` bounds the part that can wait.
  void take(OpenIncidents& open, Memories& all, size_t most = SIZE_MAX);
};

// Stores the changes and queues their notices. Returns the stamp that the file then has.
int64_t save(storage::Database& database, const Changes& changes);

// Writes the state with a new stamp, which it returns. A daemon then loads the incidents and
// memories again.
int64_t restamp(storage::Database& database, storage::HealthState state);

}  // namespace perfmgr::health
