#include "storage/names_table.h"

namespace perfmgr::storage {
namespace {

void add_rows(Statement rows, Names& names) {
  while (rows.step()) {
    names[rows.guid(0)] = {rows.text(1), static_cast<NameSource>(rows.integer(2)), rows.text(3),
                           rows.text(4),
                           rows.is_null(5) ? std::nullopt : std::optional(rows.guid(5))};
  }
}

}  // namespace

Names read_names(Database& database) {
  Names names;
  add_rows(database.query("SELECT * FROM names"), names);
  return names;
}

Names read_names(Database& database, std::span<const Guid> nodes) {
  const Transaction reading(database, Access::Read);
  Names names;
  for (const Guid guid : nodes)
    add_rows(database.query("SELECT * FROM names WHERE guid = ?", guid), names);
  return names;
}

void write_names(Database& database, const Names& before, const Names& after) {
  for (const auto& [guid, name] : before) {
    if (!after.contains(guid)) database.run("DELETE FROM names WHERE guid = ?", guid);
  }
  for (const auto& [guid, name] : after) {
    const auto old = before.find(guid);
    if (old != before.end() && old->second == name) continue;
    database.run("REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?)", guid, name.automatic,
                 name.automatic_source, name.mapped, name.host, name.replaced_by);
  }
}

}  // namespace perfmgr::storage
