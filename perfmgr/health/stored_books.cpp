#include "perfmgr/health/stored_books.h"

#include <random>

#include "base/log.h"
#include "storage/health_incidents.h"
#include "storage/health_outbox.h"

namespace perfmgr::health {
namespace {

// Not a count: a failed commit and another program's write would then leave the same stamp.
int64_t new_stamp() {
  thread_local std::mt19937_64 random(std::random_device{}());
  return int64_t(random() >> 1);
}

}  // namespace

Casebook load_casebook(storage::Database& database) {
  return {storage::open_incidents(database), storage::read_silences(database),
          storage::read_health_state(database).next_incident};
}

Notebook load_notebook(storage::Database& database) {
  Memories memories;
  std::vector<PortKey> damaged;
  storage::read_memories(database, [&](PortKey key, std::string_view bytes) {
    if (auto memory = decode_memory(bytes)) {
      memories.emplace(key, std::move(*memory));
    } else {
      damaged.push_back(key);
    }
  });
  Notebook notes(std::move(memories));
  for (const PortKey key : damaged) {
    log::warning("The stored error windows of {}:{} are damaged, and start afresh.",
                 to_string(key.node), key.number);
    notes.edit(key);
  }
  return notes;
}

int64_t save_books(storage::Database& database, Casebook& cases, Notebook& notes, size_t most) {
  storage::HealthState state = storage::read_health_state(database);
  const Casebook::Changes changes = cases.take_changes(most);
  const auto memories = notes.take_changed(most);
  if (changes.incidents.empty() && memories.empty()) return state.stamp;

  for (const Incident& incident : changes.incidents) storage::save_incident(database, incident);
  for (const Notice& notice : changes.notices) storage::queue_notice(database, notice);
  for (const auto& [key, memory] : memories) {
    storage::write_memory(database, key, memory.empty() ? "" : encode(memory));
  }
  state.next_incident = cases.next_id();
  return restamp(database, state);
}

int64_t restamp(storage::Database& database, storage::HealthState state) {
  state.stamp = new_stamp();
  storage::write_health_state(database, state);
  return state.stamp;
}

}  // namespace perfmgr::health
