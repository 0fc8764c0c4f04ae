#include "perfmgr/health/monitor.h"

#include <utility>

#include "base/log.h"
#include "perfmgr/health/freshness.h"
#include "perfmgr/health/judge.h"
#include "perfmgr/health/stored_books.h"
#include "storage/event_table.h"
#include "storage/health_outbox.h"
#include "storage/store.h"

namespace perfmgr::health {
namespace {

// A few milliseconds' worth of rows.
constexpr size_t kRowsPerCommit = 1000;

std::string failing_routes_clause(storage::Database& database) {
  std::string clause;
  for (const auto& [name, problem] : storage::failing_routes(database)) {
    clause += fmt::format("{}the route '{}' is failing ({})", clause.empty() ? "" : ", and ", name,
                          problem);
  }
  return clause;
}

}  // namespace

Monitor::Monitor(storage::Store& store, const RunInfo& run, Settings settings)
    : store_(store), run_(run), settings_(std::move(settings)) {}

Monitor::~Monitor() = default;

void Monitor::judge(const SweepRecord& record) {
  storage::Database& database = store_.database();
  storage::HealthState state = storage::read_health_state(database);
  if (std::exchange(stamp_, std::nullopt) != state.stamp) {
    judge_ = std::make_unique<Judge>(settings_, load_casebook(database), load_notebook(database),
                                     store_.ledger());
  }
  const bool first_sweep = std::exchange(first_sweep_, false);
  if (const auto last = store_.last_sweep(); last && first_sweep && run_.one_shot) {
    state.cadence = next_cadence(state.cadence, record.stats.started - *last);
    storage::write_health_state(database, state);
  }

  const Remarks remarks =
      judge_->judge(record, {.run = run_,
                             .first_sweep = first_sweep,
                             .topology_before = store_.topology(),
                             .ledger_before = store_.ledger(),
                             .free_bytes = store_.disk_use().free_bytes,
                             .failing_routes = failing_routes_clause(database)});
  for (const Event& event : remarks.events) storage::write_event(database, event);
  for (const std::string& selector : remarks.unmatched) {
    log::warning("health.overrides: '{}' matches nothing in the fabric so far.", selector);
  }
  stamp_ = save_books(database, judge_->cases(), judge_->notes(),
                      run_.one_shot ? SIZE_MAX : kRowsPerCommit);
}

void Monitor::reconfigure(const RunInfo& run, Settings settings) {
  run_ = run;
  settings_ = std::move(settings);
  if (judge_) judge_->reconfigure(settings_);
}

}  // namespace perfmgr::health
