#include "perfmgr/recorder/route_recorder.h"

#include <algorithm>

#include "base/log.h"
#include "perfmgr/reports/cell_text.h"
#include "storage/tables/event_table.h"

namespace perfmgr::recorder {
namespace {

using LidUse = SettledRoutes::LidUse;
using reports::count_of;

// Some tens of milliseconds' worth, if all of them have changed.
constexpr size_t kEntriesPerSlice = 500'000;
constexpr Milliseconds kBetweenCheckedTimes = std::chrono::minutes(1);

}  // namespace

RouteRecorder::RouteRecorder(storage::Database& database)
    : database_(database),
      codec_(database),
      coverage_(storage::read_route_coverage(database, Period::everything().until)),
      progress_(storage::read_route_progress(database)) {}

bool RouteRecorder::work() {
  if (!state_) return false;
  const auto is_new = [&] { return state_->settled && state_->settled != stored_.lock(); };
  if (!batch_ && is_new()) {
    storage::write_lid_order(database_, *state_->settled->topology);
    batch_ = Batch{state_->settled, state_->since, state_->checked};
  }
  if (batch_) {
    if (compare_slice(*batch_)) return true;
    store(*batch_);
    batch_.reset();
    if (is_new()) return true;
  }
  store_progress();
  state_.reset();
  return false;
}

bool RouteRecorder::compare_slice(Batch& batch) {
  const auto& tables = batch.routes->tables;
  size_t entries = 0;
  for (auto each = tables.lower_bound(batch.next); each != tables.end(); ++each) {
    batch.next = each->first;
    if (entries >= kEntriesPerSlice) return true;
    compare(batch, each->first, each->second.get());
    entries += batch.routes->lids.size();
  }
  batch.next = Guid{UINT64_MAX};
  return false;
}

void RouteRecorder::compare(Batch& batch, Guid node, const ForwardingTable* table) {
  const std::optional<ForwardingTable> before = codec_.latest(node);
  bool differs = before.has_value() != (table != nullptr);
  size_t changed = 0, lost = 0;
  if (before && table && *before != *table) {
    for (size_t lid = 0; lid < std::max(before->ports.size(), table->ports.size()); ++lid) {
      const auto was = before->port_to(Lid(lid)), is = table->port_to(Lid(lid));
      if (was == is) continue;
      const LidUse use = batch.routes->use_of(lid);
      // A route to a host that is down leads nowhere either way, and most come back as they were.
      differs |= is || use != LidUse::Unused;
      // Between two runs, hosts may have come up unseen.
      if (use != LidUse::Steady || (!was && !has_stored_)) continue;
      ++changed;
      lost += !is;
    }
  }
  if (!differs) return;
  batch.rows.push_back(codec_.pack(node, table));
  batch.rerouted_switches += changed > 0;
  batch.changed_routes += changed;
  batch.lost_routes += lost;
}

void RouteRecorder::store(const Batch& batch) {
  const auto& tables = batch.routes->tables;
  const auto is_known = [](const auto& entry) { return entry.second != nullptr; };
  storage::RouteCoverage coverage{.since = batch.since,
                                  .checked = batch.checked,
                                  .switches = uint32_t(tables.size()),
                                  .known = uint32_t(std::ranges::count_if(tables, is_known))};
  if (coverage_) {
    const bool goes_on = batch.rows.empty() && !coverage_->outdated &&
                         coverage_->switches == coverage.switches &&
                         coverage_->known == coverage.known;
    // Rows keep their order though the clock is set back.
    coverage.since =
        goes_on ? coverage_->since : std::max(batch.since, coverage_->since + Milliseconds(1));
  }
  std::string detail;
  if (batch.changed_routes > 0) {
    detail = fmt::format("{} changed in {} of {}", count_of(batch.changed_routes, "route"),
                         batch.rerouted_switches, count_of(tables.size(), "switch"));
    if (batch.lost_routes > 0) detail += fmt::format("; {} removed", batch.lost_routes);
    if (!has_stored_) detail += ", since the last run of perfmgrd";
  }

  storage::Transaction transaction(database_, storage::Access::Write);
  for (const auto& row : batch.rows) storage::write_forwarding(database_, coverage.since, row);
  storage::write_route_coverage(database_, coverage);
  if (!detail.empty()) {
    storage::write_event(database_, {batch.since, EventKind::Rerouted, {}, {}, detail});
  }
  transaction.commit();
  if (!detail.empty()) log::info("{}: {}", to_string(EventKind::Rerouted), detail);
  coverage_ = coverage;
  stored_ = batch.routes;
  has_stored_ = true;
}

void RouteRecorder::store_progress() {
  const storage::RouteProgress progress{state_->activity, state_->percent_read};
  auto coverage = coverage_;
  if (coverage && !coverage->outdated) {
    coverage->outdated = state_->outdated;
    if (state_->settled && abs(state_->checked - coverage->checked) >= kBetweenCheckedTimes) {
      coverage->checked = state_->checked;
    }
  }
  if (progress == progress_ && coverage == coverage_) return;
  storage::Transaction transaction(database_, storage::Access::Write);
  if (progress != progress_) storage::write_route_progress(database_, progress);
  if (coverage != coverage_) storage::write_route_coverage(database_, *coverage);
  transaction.commit();
  progress_ = progress;
  coverage_ = coverage;
}

}  // namespace perfmgr::recorder
