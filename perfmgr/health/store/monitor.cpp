#include "perfmgr/health/store/monitor.h"

#include <set>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "perfmgr/cabling/plan.h"
#include "perfmgr/health/evaluator.h"
#include "perfmgr/health/freshness.h"
#include "perfmgr/health/rule_table.h"
#include "perfmgr/health/store/equipment_loader.h"
#include "perfmgr/health/store/tables.h"
#include "perfmgr/health/store/unstored_sweeps.h"
#include "storage/store.h"
#include "storage/tables/health_incidents.h"
#include "storage/tables/health_outbox.h"
#include "storage/tables/plan_tables.h"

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

void save_plan(storage::Database& database, const cabling::Plan* plan, const PlanDefects& defects) {
  storage::TextPairs files, of_hosts;
  if (plan) {
    for (const cabling::PlanFile& file : plan->files) files.emplace_back(file.path, file.text);
  }
  for (const cabling::Defect& defect : defects) {
    if (!defect.host.empty()) of_hosts.emplace_back(lower_case(defect.host), defect.problem);
  }
  storage::write_plan_files(database, files);
  storage::write_plan_defects(database, of_hosts);
}

// How long the host was off just before this sweep, if the clock is to be believed.
Milliseconds time_switched_off(const ClockHistory& clock, Time sweep) {
  const std::vector<ClockSetting>& settings = clock.settings();
  if (settings.size() < 2) return {};
  const ClockSetting& last = settings.back();
  if (last.since != sweep || last.step.count() != 0 || last.boot.id == 0) return {};
  return std::max(last.boot.time - last.before, Milliseconds());
}

// A host that boots with its clock ahead seems to have been off. So that time does not count
// towards the quiet that clears a finding.
void prolong_findings(OpenIncidents& incidents, Milliseconds by) {
  if (by.count() == 0) return;
  for (const auto& [key, incident] : incidents.open()) {
    std::set<Rule> rules;
    for (const Finding& finding : incident.findings) {
      if (has_thresholds(finding.rule)) rules.insert(finding.rule);
    }
    for (const Rule rule : rules) {
      incidents.amend(key, rule, [&](Finding& finding) { finding.quiet += by; });
    }
  }
}

}  // namespace

Monitor::Monitor(storage::Store& store, const RunInfo& run, Settings settings)
    : store_(store),
      run_(run),
      settings_(std::move(settings)),
      changes_(std::make_unique<Changes>()) {
  const storage::Transaction snapshot(store.database(), storage::Access::Read);
  stamp_ = storage::read_health_state(store.database()).stamp;
  load(store.database());
  if (const auto last = store.last_sweep()) {
    evaluator_->equipment() =
        load_equipment(store.database(), *store.topology(), *last + run.interval);
  }
}

Monitor::~Monitor() = default;

void Monitor::judge_and_save(storage::Database& database, const SweepRecord& record) {
  read_state(database, record);
  judge(record);
  judged_ = true;
  saved_stamp_ = save(database, *changes_);
  if (const auto& defects = evaluator_->plan_defects(); defects != saved_plan_defects_) {
    save_plan(database, settings_.plan.get(), *defects);
    saved_plan_defects_ = defects;
  }
}

void Monitor::follow_clock(Milliseconds step) {
  evaluator_->incidents().follow_clock(step);
  evaluator_->memories().follow_clock(step);
  changes_->take(evaluator_->incidents(), evaluator_->memories(), SIZE_MAX);
  stamp_ = -1;  // which no file has, so the silences are loaded again
}

const std::vector<RouteEntry>& Monitor::suspect_routes() const {
  return evaluator_->suspect_routes();
}

void Monitor::committed() {
  judged_ = false;
  stamp_ = saved_stamp_;
  *changes_ = {};
  unstored_.reset();
  publish(nullptr);
}

void Monitor::commit_failed(const SweepRecord& record, std::string_view problem) {
  saved_plan_defects_.reset();
  if (!std::exchange(judged_, false)) judge(record);
  evaluator_->judge_failed_commit(record, recorder_state(), problem);
  changes_->take(evaluator_->incidents(), evaluator_->memories());
  if (!unstored_) unstored_ = std::make_unique<UnstoredSweeps>();
  unstored_->add(record);

  Unsaved unsaved{changes_->notices, changes_->incidents, record.names};
  for (const auto& [key, open] : evaluator_->incidents().open()) unsaved.incidents[open.id] = open;
  publish(std::make_shared<const Unsaved>(std::move(unsaved)));
}

std::shared_ptr<const Unsaved> Monitor::unsaved() const {
  const std::scoped_lock lock(mutex_);
  return unsaved_;
}

void Monitor::set_remote_write_problem(std::string problem) {
  const std::scoped_lock lock(mutex_);
  remote_write_problem_ = std::move(problem);
}

void Monitor::reconfigure(const RunInfo& run, Settings settings) {
  run_ = run;
  settings_ = std::move(settings);
  evaluator_->reconfigure(settings_);
}

void Monitor::load(storage::Database& database) {
  auto fresh = std::make_unique<Evaluator>(settings_, load_incidents(database),
                                           load_memories(database), store_.ledger());
  if (evaluator_) fresh->equipment() = std::move(evaluator_->equipment());
  evaluator_ = std::move(fresh);
  // Nothing tells whether the clock was right when a silence was given, so it holds either way.
  for (Silence& silence : storage::read_silences(database)) {
    Period& period = silence.period;
    const Milliseconds shift = store_.clock_history().by_present_clock(period.since) - period.since;
    period = {period.since + shift, period.until + shift};
    if (shift.count() != 0) evaluator_->incidents().add_silence(silence);
  }
}

void Monitor::read_state(storage::Database& database, const SweepRecord& record) {
  storage::HealthState state = storage::read_health_state(database);
  if (const auto last = store_.last_sweep(); last && sweeps_judged_ == 0 && run_.one_shot) {
    const ClockHistory& clock = store_.clock_history();
    const Time now = record.stats.started;
    state.cadence = next_cadence(
        state.cadence, now - clock.by_present_clock(*last) - time_switched_off(clock, now));
    storage::write_health_state(database, state);
  }
  failing_routes_ = failing_routes_clause(database);
  if (state.stamp != stamp_) take_in_actions(database);
  stamp_ = state.stamp;
}

// Called when perfmgr-ctl has written. Incidents that it closed stay closed. The other unsaved
// changes are written before loading, so that none is lost.
void Monitor::take_in_actions(storage::Database& database) {
  std::erase_if(changes_->incidents, [&](const auto& entry) {
    const auto stored = storage::find_incident(database, entry.first);
    const bool closed = stored && stored->closed;
    // Its memory would open it again.
    if (closed && !entry.second.closed) changes_->memories.erase(Subject::of(entry.second).key);
    return closed;
  });
  save(database, {changes_->incidents, {}, changes_->memories, {}, changes_->next_incident});
  EquipmentMemory& equipment = evaluator_->equipment();
  for (const auto& [key, open] : evaluator_->incidents().open()) {
    const auto stored = storage::find_incident(database, open.id);
    if (!stored || !stored->closed || open.scope() != SubjectKind::Cable) continue;
    for (const PortKey end : {key, open.other.value_or(key)})
      equipment.ends[end].start_afresh(*stored->closed);
  }
  load(database);
}

RecorderState Monitor::recorder_state() const {
  const std::scoped_lock lock(mutex_);
  return {.run = run_,
          .first_sweep = sweeps_judged_ == 0,
          .topology_before = unstored_ ? unstored_->topology() : store_.topology(),
          .ledger_before = store_.ledger(),
          .free_bytes = store_.disk_use().free_bytes,
          .overgrown_log_bytes = store_.overgrown_log_bytes(),
          .failing_routes = failing_routes_,
          .remote_write_problem = remote_write_problem_,
          .routes = routes_,
          .ignoring_smps = ignoring_smps_};
}

void Monitor::judge(const SweepRecord& record) {
  prolong_findings(evaluator_->incidents(),
                   time_switched_off(store_.clock_history(), record.stats.started));
  const EvaluationResult result =
      unstored_ ? evaluator_->judge(unstored_->without_repeats(record), recorder_state())
                : evaluator_->judge(record, recorder_state());
  ++sweeps_judged_;
  for (const std::string& selector : result.unmatched) {
    log::warning("health.overrides: '{}' matches nothing in the fabric so far.", selector);
  }
  changes_->events.insert(changes_->events.end(), result.events.begin(), result.events.end());
  changes_->take(evaluator_->incidents(), evaluator_->memories(),
                 run_.one_shot ? SIZE_MAX : kRowsPerCommit);
}

void Monitor::publish(std::shared_ptr<const Unsaved> unsaved) {
  const std::scoped_lock lock(mutex_);
  unsaved_ = std::move(unsaved);
}

}  // namespace perfmgr::health
