#include "storage/tables/names_table.h"

namespace perfmgr::storage {
namespace {

// Each port's label is followed by a comma, which no label holds.
std::vector<std::string> split_labels(std::string_view text) {
  std::vector<std::string> labels;
  for (size_t comma = 0; (comma = text.find(',')) != text.npos; text.remove_prefix(comma + 1)) {
    labels.emplace_back(text.substr(0, comma));
  }
  return labels;
}

void put_place(Database& database, Guid guid, const Place& place) {
  std::string labels;
  for (const std::string& label : place.labels) labels += label + ',';
  database.run("REPLACE INTO places VALUES (?, ?, ?, ?)", guid, place.rack, place.height, labels);
}

void add_rows(Statement rows, Names& names) {
  while (rows.step()) {
    names[rows.guid(0)] = {rows.text(1),
                           static_cast<NameSource>(rows.integer(2)),
                           rows.text(3),
                           rows.text(4),
                           rows.is_null(5) ? std::nullopt : std::optional(rows.guid(5)),
                           {rows.text(6), rows.text(7), split_labels(rows.text(8))}};
  }
}

void put_name(Database& database, Guid guid, const NodeName& name) {
  database.run("REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?)", guid, name.automatic,
               name.automatic_source, name.mapped, name.host, name.replaced_by);
}

}  // namespace

Names read_names(Database& database) {
  Names names;
  add_rows(database.query("SELECT * FROM names LEFT JOIN places USING (guid)"), names);
  return names;
}

Names read_names(Database& database, std::span<const Guid> nodes) {
  const Transaction reading(database, Access::Read);
  Names names;
  for (const Guid guid : nodes)
    add_rows(
        database.query("SELECT * FROM names LEFT JOIN places USING (guid) WHERE guid = ?", guid),
        names);
  return names;
}

std::vector<FormerName> read_former_names(Database& database, Time after) {
  Statement rows = database.query(
      "SELECT guid, until, automatic, host FROM former_names WHERE until > ? ORDER BY until",
      after);
  std::vector<FormerName> former;
  while (rows.step()) former.push_back({rows.guid(0), rows.time(1), rows.text(2), rows.text(3)});
  return former;
}

void write_names(Database& database, Time now, const Names& before, const Names& after) {
  for (const auto& [guid, name] : before) {
    if (!after.contains(guid)) database.run("DELETE FROM names WHERE guid = ?", guid);
  }
  for (const auto& [guid, name] : after) {
    const auto old = before.find(guid);
    if (old != before.end() && old->second == name) continue;
    put_name(database, guid, name);
    if (name.place != (old == before.end() ? Place() : old->second.place)) {
      put_place(database, guid, name.place);
    }
    if (old == before.end() || old->second.host.empty() || old->second.host == name.host) continue;
    database.run("INSERT OR IGNORE INTO former_names VALUES (?, ?, ?, ?)", guid, now,
                 old->second.automatic, old->second.host);
  }
}

void overlay_names(Database& database, const Names& names) {
  // Temporary tables hide those of the file, except from the file's own views.
  std::string script =
      "CREATE TEMP TABLE names AS SELECT * FROM main.names WHERE 0;"
      "CREATE UNIQUE INDEX temp.names_by_guid ON names (guid);";
  for (Statement views = database.query(
           "SELECT substr(sql, length('CREATE ') + 1) FROM sqlite_master WHERE type = 'view'");
       views.step();) {
    script += "CREATE TEMP " + views.text(0) + ";";
  }
  database.execute(script);
  Transaction transaction(database, Access::Read);
  for (const auto& [guid, name] : names) put_name(database, guid, name);
  transaction.commit();
}

std::string read_switch_map_path(Database& database) {
  Statement row = database.query("SELECT path FROM switch_map");
  return row.step() ? row.text(0) : "";
}

void write_switch_map_path(Database& database, std::string_view path) {
  if (read_switch_map_path(database) == path) return;
  database.run("DELETE FROM switch_map");
  if (!path.empty()) database.run("INSERT INTO switch_map VALUES (?)", path);
}

}  // namespace perfmgr::storage
