#pragma once

#include "perfmgr/health/equipment_memory.h"
#include "perfmgr/health/rules/plan.h"
#include "perfmgr/health/rules/routes.h"
#include "perfmgr/health/rules/rules.h"

namespace perfmgr::health {

struct EvaluationResult {
  std::vector<Event> events;
  std::vector<std::string> unmatched;  // selectors of the settings, when they are first resolved
};

// Turns sweeps into incidents. It does no I/O: the caller takes what must be stored from
// incidents() and memories().
class Evaluator {
 public:
  Evaluator(Settings settings, OpenIncidents incidents, Memories memories, const Ledger& ledger);

  EvaluationResult judge(const SweepRecord& record, const RecorderState& recorder);

  // The sweep that was judged last could not be stored.
  void judge_failed_commit(const SweepRecord& record, const RecorderState& recorder,
                           std::string_view problem);

  void reconfigure(Settings settings);

  OpenIncidents& incidents() { return incidents_; }
  Memories& memories() { return memories_; }
  EquipmentMemory& equipment() { return equipment_; }
  const std::vector<RouteEntry>& suspect_routes() const { return routes_.suspects(); }
  // Another object whenever they have been worked out again. Null before the first sweep.
  const std::shared_ptr<const PlanDefects>& plan_defects() const { return plan_defects_; }

 private:
  Evaluation start_evaluation(const SweepRecord& record, const RecorderState& recorder);
  std::vector<std::string> follow_fabric(Evaluation& evaluation, const Topology& before);
  void judge_fabric(Evaluation& evaluation, const RouteState& routes);
  // Whether this sweep could have confirmed the finding, and did not.
  bool is_unconfirmed(const Evaluation& evaluation, const Incident& incident,
                      const Finding& finding) const;
  bool has_expired(const Evaluation& evaluation, const Incident& incident,
                   const Finding& finding) const;

  ResolvedSettings rules_;
  OpenIncidents incidents_;
  Memories memories_;
  EquipmentMemory equipment_;
  StuckCounters stuck_;
  BrokenRoutes routes_;
  bool commit_failed_ = false;  // for the sweep before this one
  // What the members below were worked out from.
  std::shared_ptr<const Topology> topology_;
  std::shared_ptr<const Names> names_;
  LinkFaults link_faults_;
  HostView hosts_;
  std::shared_ptr<const PlanDefects> plan_defects_;
  std::vector<Guid> gone_;
};

}  // namespace perfmgr::health
