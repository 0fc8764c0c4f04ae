#include "storage/tables/manager_table.h"

#include <utility>

namespace perfmgr::storage {
namespace {

// A list without managers is one row of NULLs.
std::vector<ManagersSince> read_lists(Statement rows) {
  std::vector<ManagersSince> lists;
  for (int64_t version = 0; rows.step();) {
    if (std::exchange(version, rows.integer(0)) != rows.integer(0)) lists.push_back({rows.time(1)});
    if (rows.is_null(2)) continue;
    lists.back().managers.push_back(
        {rows.port(2), Lid(rows.integer(4)),
         find_manager_state(rows.text(5)).value_or(ManagerState::Unknown),
         uint8_t(rows.integer(6))});
  }
  return lists;
}

int64_t version_at(Database& database, Time time) {
  return database.integer("SELECT max(version) FROM managers WHERE time <= ?", time).value_or(0);
}

void purge_managers(Database& database, Time before) {
  database.run("DELETE FROM managers WHERE version < ? AND time < ?", version_at(database, before),
               before);
}

}  // namespace

TableInfo manager_table() {
  return {.name = "managers",
          .definition =
              "(version INTEGER NOT NULL, time INTEGER NOT NULL, node_guid INTEGER, port INTEGER, "
              "lid INTEGER, state TEXT, priority INTEGER)",
          .indexes = {"version"},
          .purge = {Keep::Events, purge_managers},
          .excerpt = "time < ?2"};
}

void write_managers(Database& database, Time now, const SubnetManagers& managers) {
  if (const auto latest = latest_managers(database); latest && latest->managers == managers) return;
  const int64_t version = 1 + database.integer("SELECT max(version) FROM managers").value_or(0);
  if (managers.empty()) {
    database.run("INSERT INTO managers (version, time) VALUES (?, ?)", version, now);
  }
  for (const SubnetManager& manager : managers) {
    database.run("INSERT INTO managers VALUES (?, ?, ?, ?, ?, ?, ?)", version, now,
                 manager.port.node, manager.port.number, manager.lid, to_string(manager.state),
                 manager.priority);
  }
}

std::optional<ManagersSince> latest_managers(Database& database) {
  std::vector<ManagersSince> lists = read_lists(database.query(
      "SELECT * FROM managers WHERE version = (SELECT max(version) FROM managers) ORDER BY rowid"));
  if (lists.empty()) return {};
  return std::move(lists.front());
}

std::vector<ManagersSince> read_managers(Database& database, Period period) {
  return read_lists(database.query(
      "SELECT * FROM managers WHERE version = ? OR (time > ? AND time < ?) ORDER BY version, rowid",
      version_at(database, period.since), period.since, period.until));
}

}  // namespace perfmgr::storage
