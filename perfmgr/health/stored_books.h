#pragma once

#include <map>

#include "fabric/event.h"
#include "perfmgr/health/casebook.h"
#include "perfmgr/health/notebook.h"
#include "storage/tables/health_state.h"

// Call these inside a transaction.
namespace perfmgr::health {

Casebook load_casebook(storage::Database& database);
Notebook load_notebook(storage::Database& database);

// What the books have that the file lacks.
struct Changes {
  std::map<int64_t, Incident> incidents;
  std::vector<Notice> notices;
  std::map<PortKey, Memory> memories;
  std::vector<Event> events;
  int64_t next_incident = 0;

  // Adds what has changed since the last call; `most` bounds the part that can wait.
  void take(Casebook& cases, Notebook& notes, size_t most = SIZE_MAX);
};

// Stores the changes and queues their notices. Returns the stamp that the file then has.
int64_t save(storage::Database& database, const Changes& changes);

// Writes the state with a new stamp, which it returns. A daemon then loads its books again.
int64_t restamp(storage::Database& database, storage::HealthState state);

}  // namespace perfmgr::health
