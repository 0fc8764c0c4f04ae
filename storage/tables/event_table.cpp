#include "storage/tables/event_table.h"

#include <algorithm>
#include <unordered_set>

#include "base/log.h"
#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {

void write_event(Database& database, const Event& event) {
  database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", event.time,
               to_string(event.kind), guid_column(event.subject), number_column(event.subject),
               guid_column(event.other), number_column(event.other), event.detail);
}

std::vector<Event> read_events(Database& database, Period period, const EventFilter& filter) {
  const std::unordered_set<Guid> nodes(filter.nodes.begin(), filter.nodes.end());
  const auto chosen = [&](const std::optional<PortKey>& port) {
    return port && nodes.contains(port->node);
  };
  Statement rows = database.query(
      "SELECT * FROM events WHERE time >= ? AND time < ? ORDER BY time DESC, id DESC", period.since,
      period.until);
  std::vector<Event> events;
  while (events.size() < filter.limit && rows.step()) {
    const auto subject = rows.optional_port(3);
    const auto other = rows.optional_port(5);
    if (!nodes.empty() && !chosen(subject) && !chosen(other)) continue;
    const auto kind = find_event_kind(rows.text(2));
    if (!kind || (!filter.kinds.empty() && std::ranges::count(filter.kinds, *kind) == 0)) continue;
    events.push_back({rows.time(1), *kind, subject, other, rows.text(7)});
  }
  std::ranges::reverse(events);
  return events;
}

void report_damage(Database& database, ReadObserver& observer) {
  if (observer.damage.empty()) return;
  const auto last = read_last_sweep(database);
  for (const std::string& damage : observer.damage) {
    log::warning("{}: {}", database.path(), damage);
    write_event(database,
                {last ? last->started : wall_time(), EventKind::DamagedChunk, {}, {}, damage});
  }
  write_state(database, state::kDamagedChunks,
              read_state(database, state::kDamagedChunks) + std::ssize(observer.damage));
  observer.damage.clear();
}

}  // namespace perfmgr::storage
