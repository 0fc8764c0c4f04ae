#include "storage/tables/route_coverage_table.h"

#include "storage/tables/state_table.h"

namespace perfmgr::storage {
namespace {

constexpr std::string_view kActivity = "route_activity", kPercentRead = "route_percent_read";

void purge_coverage(Database& database, Time before) {
  database.run(
      "DELETE FROM route_coverage WHERE since < "
      "(SELECT max(since) FROM route_coverage WHERE since <= ?)",
      before);
}

}  // namespace

TableInfo route_coverage_table() {
  return {.name = "route_coverage",
          .definition =
              "(since INTEGER PRIMARY KEY, checked INTEGER NOT NULL, outdated INTEGER, "
              "switches INTEGER NOT NULL, known INTEGER NOT NULL)",
          .purge = {Keep::Hours, purge_coverage},
          .excerpt =
              "since < ?2 AND since >= coalesce((SELECT max(since) FROM route_coverage WHERE since "
              "<= ?1), 0)"};
}

std::optional<RouteCoverage> read_route_coverage(Database& database, Time at) {
  Statement row =
      database.query("SELECT * FROM route_coverage WHERE since <= ? ORDER BY 1 DESC LIMIT 1", at);
  if (!row.step()) return {};
  return RouteCoverage{row.time(0), row.time(1),
                       row.is_null(2) ? std::nullopt : std::optional(row.time(2)),
                       uint32_t(row.integer(3)), uint32_t(row.integer(4))};
}

void write_route_coverage(Database& database, const RouteCoverage& coverage) {
  database.run("INSERT OR REPLACE INTO route_coverage VALUES (?, ?, ?, ?, ?)", coverage.since,
               coverage.checked, coverage.outdated, coverage.switches, coverage.known);
}

RouteProgress read_route_progress(Database& database) {
  return {RouteActivity(read_state(database, kActivity)),
          uint8_t(read_state(database, kPercentRead))};
}

void write_route_progress(Database& database, RouteProgress progress) {
  write_state(database, kActivity, int64_t(progress.activity));
  write_state(database, kPercentRead, progress.percent_read);
}

}  // namespace perfmgr::storage
