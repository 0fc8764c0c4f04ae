#pragma once

#include "perfmgr/health/casebook.h"
#include "perfmgr/health/notebook.h"
#include "storage/health_state.h"

// Call these inside a transaction.
namespace perfmgr::health {

Casebook load_casebook(storage::Database& database);
Notebook load_notebook(storage::Database& database);

// Stores what has changed, of which `most` bounds the part that can wait, and queues the notices.
// Returns the stamp that the file then has.
int64_t save_books(storage::Database& database, Casebook& cases, Notebook& notes,
                   size_t most = SIZE_MAX);

// Writes the state with a new stamp, which it returns. A daemon then loads its books again.
int64_t restamp(storage::Database& database, storage::HealthState state);

}  // namespace perfmgr::health
