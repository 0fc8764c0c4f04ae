#pragma once

#include "fabric/route_state.h"
#include "storage/tables/forwarding_table.h"
#include "storage/tables/route_coverage_table.h"

namespace perfmgr::recorder {

// Stores settled routes. Comparing and packing a large fabric's takes seconds, so it is done in
// slices between sweeps. They are then written in one transaction, with one event.
class RouteRecorder {
 public:
  explicit RouteRecorder(storage::Database& database);

  void take(const RouteState& state) { state_ = state; }

  // Does a slice, and returns whether more is waiting. If it throws Error, the next call goes on.
  bool work();

 private:
  struct Batch {
    std::shared_ptr<const SettledRoutes> routes;
    Time since;
    Time checked;
    Guid next{};  // the first switch that has not been compared
    std::vector<storage::ForwardingRow> rows;
    size_t rerouted_switches = 0, changed_routes = 0, lost_routes = 0;
  };

  bool compare_slice(Batch& batch);
  void compare(Batch& batch, Guid node, const ForwardingTable* table);
  void store(const Batch& batch);
  void store_progress();

  storage::Database& database_;
  storage::ForwardingCodec codec_;
  std::optional<RouteState> state_;
  std::optional<Batch> batch_;
  std::weak_ptr<const SettledRoutes> stored_;
  bool has_stored_ = false;  // in this run
  std::optional<storage::RouteCoverage> coverage_;
  storage::RouteProgress progress_;
};

}  // namespace perfmgr::recorder
