#pragma once

#include "fabric/route_state.h"
#include "storage/tables/registry.h"

// The table `route_coverage`: how far the stored forwarding tables can be trusted, and when.
namespace perfmgr::storage {

// One set of routes that a daemon found settled. Imported tables have none.
struct RouteCoverage {
  Time since;
  Time checked;                  // when every switch last gave a sample that agreed with them
  std::optional<Time> outdated;  // from then until the next `since`, the routes were changing
  uint32_t switches = 0;
  uint32_t known = 0;  // switches whose table could be read

  bool operator==(const RouteCoverage&) const = default;
};

TableInfo route_coverage_table();

// The last that began at or before that time.
std::optional<RouteCoverage> read_route_coverage(Database& database, Time at);
// Takes the place of any with the same `since`.
void write_route_coverage(Database& database, const RouteCoverage& coverage);

// What the daemon was last doing about routes.
struct RouteProgress {
  RouteActivity activity = RouteActivity::Off;
  uint8_t percent_read = 0;

  bool operator==(const RouteProgress&) const = default;
};

RouteProgress read_route_progress(Database& database);
void write_route_progress(Database& database, RouteProgress progress);

}  // namespace perfmgr::storage
