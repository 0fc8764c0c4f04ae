#include "perfmgr/health/store/tables.h"

#include <random>

#include "base/log.h"
#include "perfmgr/health/store/memory_codec.h"
#include "storage/tables/event_table.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_outbox.h"

namespace perfmgr::health {
namespace {

// The stamp is random. With a counter, a failed commit and another program's write could both
// lead to the same value.
int64_t new_stamp() {
  thread_local std::mt19937_64 random(std::random_device{}());
  return int64_t(random() >> 1);
}

}  // namespace

OpenIncidents load_incidents(storage::Database& database) {
  std::vector<Silence> silences = storage::read_silences(database);
  // One that has begun also covers the sweep that was under way then.
  for (Silence& silence : silences) {
    if (silence.period.since <= wall_time()) silence.period.since = Time();
  }
  return {storage::open_incidents(database), std::move(silences),
          storage::read_health_state(database).next_incident};
}

Memories load_memories(storage::Database& database) {
  Memories::Map stored;
  std::vector<PortKey> damaged;
  storage::read_memories(database, [&](PortKey key, std::string_view bytes) {
    if (auto memory = decode_memory(bytes)) {
      stored.emplace(key, std::move(*memory));
    } else {
      damaged.push_back(key);
    }
  });
  Memories memories(std::move(stored));
  for (const PortKey key : damaged) {
    log::warning("The stored error windows of {}:{} are damaged, and start afresh.",
                 to_string(key.node), key.number);
    memories.edit(key);
  }
  return memories;
}

Memory load_memory(storage::Database& database, PortKey subject) {
  const std::string bytes = storage::read_memory(database, subject);
  return bytes.empty() ? Memory() : decode_memory(bytes).value_or(Memory());
}

void Changes::take(OpenIncidents& open, Memories& all, size_t most) {
  OpenIncidents::Changes taken = open.take_changes(most);
  for (Incident& incident : taken.incidents) incidents[incident.id] = std::move(incident);
  notices.insert(notices.end(), taken.notices.begin(), taken.notices.end());
  for (auto& [key, memory] : all.take_changed(most)) memories[key] = std::move(memory);
  next_incident = open.next_id();
}

int64_t save(storage::Database& database, const Changes& changes) {
  for (const Event& event : changes.events) storage::write_event(database, event);
  storage::HealthState state = storage::read_health_state(database);
  if (changes.incidents.empty() && changes.notices.empty() && changes.memories.empty())
    return state.stamp;

  for (const auto& [id, incident] : changes.incidents) storage::save_incident(database, incident);
  for (const Notice& notice : changes.notices) storage::queue_notice(database, notice);
  for (const auto& [key, memory] : changes.memories) {
    storage::write_memory(database, key, memory.empty() ? "" : encode(memory));
  }
  state.next_incident = changes.next_incident;
  return restamp(database, state);
}

int64_t restamp(storage::Database& database, storage::HealthState state) {
  state.stamp = new_stamp();
  storage::write_health_state(database, state);
  return state.stamp;
}

}  // namespace perfmgr::health
