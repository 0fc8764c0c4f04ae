#include "perfmgr/health/evaluator.h"

#include <fmt/core.h>

#include "base/text.h"
#include "perfmgr/health/rule_table.h"
#include "perfmgr/health/rules/equipment.h"
#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {
namespace {

// When a silence ends, errors that are older than this are taken to be from the maintenance.
constexpr Milliseconds kStillGoingOn = std::chrono::minutes(5);

// The samples with anything to judge. On a healthy fabric this loop is nearly all the work.
std::vector<const Sample*> eventful_samples(const SweepRecord& record) {
  std::vector<const Sample*> found;
  for (const Sample& sample : record.samples) {
    uint64_t any = ((sample.cleared | sample.saturated) & kErrorCounters).bits();
    for (size_t i = index(Counter::SymbolErrors); i <= index(Counter::Qp1Dropped); ++i) {
      any |= sample.deltas.values[i];
    }
    if (any != 0) found.push_back(&sample);
  }
  return found;
}

// An accepted absence lasts until the switch is back.
void forget_returned_switches(Memories& memories) {
  for (const auto& [key, memory] : memories.all()) {
    if (key.number == 0 && memory.accepted_absence && !memory.absent()) {
      memories.edit(key).accepted_absence = false;
    }
  }
}

// Whether a good minute is enough. Counts, and states that come and go, take longer.
bool ends_soon(const Evaluation& evaluation, const Finding& finding) {
  return !has_thresholds(finding.rule) && finding.quiet <= evaluation.recovery_time();
}

}  // namespace

Evaluator::Evaluator(Settings settings, OpenIncidents incidents, Memories memories,
                     const Ledger& ledger)
    : rules_(std::move(settings)),
      incidents_(std::move(incidents)),
      memories_(std::move(memories)),
      stuck_(ledger) {}

void Evaluator::reconfigure(Settings settings) {
  rules_ = ResolvedSettings(std::move(settings));
  names_.reset();
}

Evaluation Evaluator::start_evaluation(const SweepRecord& record, const RecorderState& recorder) {
  return {.record = record,
          .topology = *record.topology,
          .ledger = recorder.ledger_before,
          .now = record.stats.started + record.stats.took,
          .shard = recorder.run.shard,
          .interval = recorder.run.interval,
          .from_cron = recorder.first_sweep && recorder.run.one_shot,
          .rules = rules_,
          .memories = memories_,
          .incidents = incidents_};
}

std::vector<std::string> Evaluator::follow_fabric(Evaluation& evaluation, const Topology& before) {
  const SweepRecord& record = evaluation.record;
  if (record.topology == topology_ && record.names == names_) return {};
  link_faults_ = find_link_faults(before, *record.topology, *record.names, memories_);
  hosts_ = view_hosts(*record.topology, *record.names);
  plan_defects_ = std::make_shared<const PlanDefects>(
      find_plan_defects(rules_.settings(), *record.topology, *record.names));
  gone_ = gone_switches(*record.topology, *record.names);
  close_replaced(evaluation, gone_);
  incidents_.extend_silences(*record.names);
  std::vector<std::string> unmatched = rules_.resolve(*record.topology, *record.names);
  if (names_) unmatched.clear();
  topology_ = record.topology;
  names_ = record.names;
  return unmatched;
}

// Each step relies on what those before it noted.
void Evaluator::judge_fabric(Evaluation& evaluation, const RouteState& routes) {
  const std::vector<const Sample*> eventful = eventful_samples(evaluation.record);
  judge_switches(evaluation, gone_);
  judge_drops(evaluation, eventful, hosts_);
  follow_cables(evaluation, equipment_);
  judge_links(evaluation, link_faults_);
  routes_.judge(evaluation, routes);
  judge_hosts(evaluation, hosts_, gone_);
  judge_plan(evaluation, *plan_defects_);
  judge_managers(evaluation, link_faults_.in_init);
  judge_errors(evaluation, equipment_, eventful);
  judge_equipment(evaluation, equipment_);
  stuck_.judge(evaluation, eventful);
}

bool Evaluator::is_unconfirmed(const Evaluation& evaluation, const Incident& incident,
                               const Finding& finding) const {
  const Subject subject = Subject::of(incident);
  const SubjectKind scope = subject_kind_of(finding.rule);
  if (finding.confirmed == evaluation.now) return false;
  if (finding.rule == Rule::RecordingFailing && commit_failed_) return false;
  if (evaluation.record.stats.local_port_down && scope != SubjectKind::Monitor) return false;
  if (scope == SubjectKind::Cable && evaluation.at_gone_switch(subject)) return false;
  return !has_thresholds(finding.rule) || !evaluation.at_lost_switch(subject);
}

bool Evaluator::has_expired(const Evaluation& evaluation, const Incident& incident,
                            const Finding& finding) const {
  if (!rules_.allows(finding, Subject::of(incident))) return true;
  if (!is_unconfirmed(evaluation, incident, finding)) return false;
  const Milliseconds age = abs(evaluation.now - finding.confirmed);
  const bool leaves_silence = incident.silenced_until && !incident.announced &&
                              !incidents_.silenced_until(incident, evaluation.now);
  if (has_thresholds(finding.rule)) return age >= (leaves_silence ? kStillGoingOn : finding.quiet);
  return age >= finding.quiet || leaves_silence ||
         (ends_soon(evaluation, finding) && evaluation.from_cron);
}

EvaluationResult Evaluator::judge(const SweepRecord& record, const RecorderState& recorder) {
  Evaluation evaluation = start_evaluation(record, recorder);
  std::vector<std::string> unmatched = follow_fabric(evaluation, *recorder.topology_before);
  judge_monitor(evaluation, recorder);
  if (!record.stats.local_port_down) judge_fabric(evaluation, recorder.routes);

  const auto expired =
      incidents_.expire(evaluation.now, [&](const auto& incident, const auto& finding) {
        return has_expired(evaluation, incident, finding);
      });
  for (const auto& [key, finding] : expired) memories_.forget(key, finding);
  incidents_.mark_recovering([&](const auto& incident, const auto& finding) {
    return ends_soon(evaluation, finding) && is_unconfirmed(evaluation, incident, finding);
  });
  incidents_.announce(evaluation.now);
  memories_.end_sweep(evaluation.now, record.stats.local_port_down);
  forget_returned_switches(memories_);
  commit_failed_ = false;
  return {std::move(evaluation.events), std::move(unmatched)};
}

void Evaluator::judge_failed_commit(const SweepRecord& record, const RecorderState& recorder,
                                    std::string_view problem) {
  Evaluation evaluation = start_evaluation(record, recorder);
  evaluation.observe(Subject::of(Rule::RecordingFailing), Rule::RecordingFailing,
                     fmt::format("sweeps cannot be stored ({})", printable(problem)),
                     recorder.run.one_shot ? std::optional(Milliseconds()) : std::nullopt);
  incidents_.announce(evaluation.now);
  commit_failed_ = true;
}

}  // namespace perfmgr::health
