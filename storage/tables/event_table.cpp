#include "storage/tables/event_table.h"

#include <algorithm>
#include <unordered_set>

#include "base/log.h"
#include "storage/granularity.h"
#include "storage/tables/state_table.h"
#include "storage/tables/sweep_table.h"

namespace perfmgr::storage {
namespace {

// For more nodes, passing over the period's events is quicker than looking each node up.
constexpr size_t kMostLookups = 4000;

using Rows = std::vector<std::pair<int64_t, Event>>;  // with their ids

// A file of format 1 has only the index by time.
bool can_look_up_nodes(Database& database) {
  return database.integer("SELECT 1 FROM sqlite_master WHERE name = 'events_by_node'").has_value();
}

// Oldest first, each once, and at most the last so many.
std::vector<Event> in_order(Rows rows, size_t limit) {
  const auto key = [](const Rows::value_type* row) {
    return std::pair(row->second.time, row->first);
  };
  std::vector<Rows::value_type*> order;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) order.push_back(&*row);
  std::ranges::stable_sort(order, {}, key);
  const auto same = [&](const auto* a, const auto* b) { return key(a) == key(b); };
  order.erase(std::unique(order.begin(), order.end(), same), order.end());
  std::vector<Event> events;
  events.reserve(std::min(limit, order.size()));
  for (auto* row : std::span(order).last(std::min(limit, order.size()))) {
    events.push_back(std::move(row->second));
  }
  return events;
}

}  // namespace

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
  Rows found;
  const auto read = [&](std::string_view condition, const auto&... value) {
    Statement rows = database.query(
        fmt::format(
            "SELECT * FROM events WHERE time >= ? AND time < ? {} ORDER BY time DESC, id DESC",
            condition),
        period.since, period.until, value...);
    for (size_t taken = 0; taken < filter.limit && rows.step();) {
      const auto subject = rows.optional_port(3);
      const auto other = rows.optional_port(5);
      if (!nodes.empty() && !chosen(subject) && !chosen(other)) continue;
      const auto kind = find_event_kind(rows.text(2));
      if (!kind || (!filter.kinds.empty() && std::ranges::count(filter.kinds, *kind) == 0))
        continue;
      found.emplace_back(rows.integer(0), Event{rows.time(1), *kind, subject, other, rows.text(7)});
      ++taken;
    }
  };
  const Transaction reading(database, Access::Read);
  if (!nodes.empty() && nodes.size() <= kMostLookups && can_look_up_nodes(database)) {
    for (const Guid node : nodes) {
      read("AND node_guid = ?", node);
      read("AND other_guid = ?", node);
    }
  } else if (!filter.kinds.empty()) {
    for (const EventKind kind : filter.kinds) read("AND kind = ?", to_string(kind));
  } else {
    read("");
  }
  return in_order(std::move(found), filter.limit);
}

std::vector<Event> read_first_events(Database& database, Period period, Milliseconds step,
                                     const EventTest& counts) {
  const Transaction reading(database, Access::Read);
  Statement rows(database,
                 "SELECT id, time, node_guid, port, other_guid, other_port FROM events "
                 "WHERE kind = ? AND time >= ? AND time < ? ORDER BY time, id");
  Rows found;
  for (size_t number = 0; number <= size_t(EventKind::DamagedChunk); ++number) {
    const auto kind = EventKind(number);
    for (rows.bind(to_string(kind), period.since, period.until); rows.step();) {
      const Event event{rows.time(1), kind, rows.optional_port(2), rows.optional_port(4)};
      if (!counts(event)) continue;
      found.emplace_back(rows.integer(0), event);
      rows.bind(to_string(kind), round_down(event.time, step) + step, period.until);
    }
  }
  return in_order(std::move(found), SIZE_MAX);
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
