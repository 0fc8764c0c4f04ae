#include "perfmgr/health/monitor.h"

#include <mutex>

#include "base/log.h"
#include "perfmgr/health/freshness.h"
#include "perfmgr/health/judge.h"
#include "perfmgr/health/refusals.h"
#include "perfmgr/health/stored_books.h"
#include "storage/store.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_outbox.h"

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

class Monitor::Clerk {
 public:
  Clerk(storage::Store& store, const RunInfo& run, Settings settings)
      : store_(store), run_(run), settings_(std::move(settings)) {
    const storage::Transaction moment(store_.database(), storage::Access::Read);
    stamp_ = storage::read_health_state(store_.database()).stamp;
    load_books();
  }

  void commit(const SweepRecord& record) {
    bool judged = false;
    int64_t stamp = 0;
    try {
      store_.commit(record, [&](storage::Database& database) {
        follow_file(database, record);
        judge(record);
        judged = true;
        stamp = save(database, changes_);
      });
    } catch (const Error& error) {
      if (!judged) judge(record);
      hold_back(record, error.what());
      throw;
    }
    stamp_ = stamp;
    changes_ = {};
    refusals_.reset();
    publish(nullptr);
  }

  std::shared_ptr<const Unsaved> unsaved() const {
    const std::scoped_lock lock(mutex_);
    return unsaved_;
  }

  void reconfigure(const RunInfo& run, Settings settings) {
    run_ = run;
    settings_ = std::move(settings);
    judge_->reconfigure(settings_);
  }

 private:
  void load_books() {
    judge_ = std::make_unique<Judge>(settings_, load_casebook(store_.database()),
                                     load_notebook(store_.database()), store_.ledger());
  }

  void follow_file(storage::Database& database, const SweepRecord& record) {
    storage::HealthState state = storage::read_health_state(database);
    if (const auto last = store_.last_sweep(); last && sweeps_judged_ == 0 && run_.one_shot) {
      state.cadence = next_cadence(state.cadence, record.stats.started - *last);
      storage::write_health_state(database, state);
    }
    failing_routes_ = failing_routes_clause(database);
    if (state.stamp != stamp_) take_in_actions(database);
    stamp_ = state.stamp;
  }

  // perfmgr-ctl has written. What it closed stays closed, and what is held back here is kept.
  void take_in_actions(storage::Database& database) {
    std::erase_if(changes_.incidents, [&](const auto& entry) {
      const auto stored = storage::find_incident(database, entry.first);
      const bool closed = stored && stored->closed;
      // What is remembered of it would open it again.
      if (closed && !entry.second.closed) changes_.memories.erase(Subject::of(entry.second).key);
      return closed;
    });
    save(database, {changes_.incidents, {}, changes_.memories, {}, changes_.next_incident});
    load_books();
  }

  Surroundings surroundings() const {
    return {.run = run_,
            .first_sweep = sweeps_judged_ == 0,
            .topology_before = refusals_ ? refusals_->topology() : store_.topology(),
            .ledger_before = store_.ledger(),
            .free_bytes = store_.disk_use().free_bytes,
            .failing_routes = failing_routes_};
  }

  void judge(const SweepRecord& record) {
    const Remarks remarks = refusals_ ? judge_->judge(refusals_->news_in(record), surroundings())
                                      : judge_->judge(record, surroundings());
    ++sweeps_judged_;
    for (const std::string& selector : remarks.unmatched) {
      log::warning("health.overrides: '{}' matches nothing in the fabric so far.", selector);
    }
    changes_.events.insert(changes_.events.end(), remarks.events.begin(), remarks.events.end());
    changes_.take(judge_->cases(), judge_->notes(), run_.one_shot ? SIZE_MAX : kRowsPerCommit);
  }

  void hold_back(const SweepRecord& record, std::string_view problem) {
    judge_->judge_refusal(record, surroundings(), problem);
    changes_.take(judge_->cases(), judge_->notes());
    if (!refusals_) refusals_.emplace();
    refusals_->add(record);

    Unsaved unsaved{changes_.notices, changes_.incidents, record.names};
    for (const auto& [key, open] : judge_->cases().open()) unsaved.incidents[open.id] = open;
    publish(std::make_shared<const Unsaved>(std::move(unsaved)));
  }

  void publish(std::shared_ptr<const Unsaved> unsaved) {
    const std::scoped_lock lock(mutex_);
    unsaved_ = std::move(unsaved);
  }

  storage::Store& store_;
  RunInfo run_;
  Settings settings_;
  std::unique_ptr<Judge> judge_;
  int64_t stamp_ = 0;  // of the stored state that judge_ started from
  Changes changes_;    // since then
  std::optional<Refusals> refusals_;
  std::string failing_routes_;
  uint64_t sweeps_judged_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<const Unsaved> unsaved_;
};

Monitor::Monitor(storage::Store& store, const RunInfo& run, Settings settings)
    : clerk_(std::make_unique<Clerk>(store, run, std::move(settings))) {}

Monitor::~Monitor() = default;

void Monitor::commit(const SweepRecord& record) { clerk_->commit(record); }

std::shared_ptr<const Unsaved> Monitor::unsaved() const { return clerk_->unsaved(); }

void Monitor::reconfigure(const RunInfo& run, Settings settings) {
  clerk_->reconfigure(run, std::move(settings));
}

}  // namespace perfmgr::health
