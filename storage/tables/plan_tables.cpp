#include "storage/tables/plan_tables.h"

#include <fmt/core.h>

#include "storage/database.h"

namespace perfmgr::storage {
namespace {

TextPairs read_pairs(Database& database, std::string_view table) {
  TextPairs pairs;
  for (Statement rows = database.query(fmt::format("SELECT * FROM {} ORDER BY rowid", table));
       rows.step();) {
    pairs.emplace_back(rows.text(0), rows.text(1));
  }
  return pairs;
}

void write_pairs(Database& database, std::string_view table, const TextPairs& pairs) {
  if (read_pairs(database, table) == pairs) return;
  database.run(fmt::format("DELETE FROM {}", table));
  const std::string insert = fmt::format("INSERT INTO {} VALUES (?, ?)", table);
  for (const auto& [first, second] : pairs) database.run(insert, first, second);
}

}  // namespace

TextPairs read_plan_files(Database& database) { return read_pairs(database, "plan_files"); }

void write_plan_files(Database& database, const TextPairs& files) {
  write_pairs(database, "plan_files", files);
}

TextPairs read_plan_defects(Database& database) { return read_pairs(database, "plan_defects"); }

void write_plan_defects(Database& database, const TextPairs& defects) {
  write_pairs(database, "plan_defects", defects);
}

}  // namespace perfmgr::storage
