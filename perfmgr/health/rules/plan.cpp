#include "perfmgr/health/rules/plan.h"

#include <fmt/core.h>

#include "perfmgr/cabling/checks.h"

namespace perfmgr::health {
namespace {

using cabling::Defect;
using cabling::DefectKind;

// A cluster that is half built, or the wrong plan, is one incident and not thousands.
constexpr size_t kMostIncidents = 64;

// A run from cron cannot wait to see whether it lasts.
void observe(Evaluation& evaluation, const Subject& subject, Rule rule, std::string evidence) {
  evaluation.observe(subject, rule, std::move(evidence),
                     evaluation.from_cron ? std::optional(Milliseconds()) : std::nullopt);
}

void judge_cable(Evaluation& evaluation, const Defect& defect) {
  // A shard knows only the ports that have had a cable, so these are dealt by their switch.
  if (!evaluation.is_ours({defect.port->node, 0})) return;
  if (defect.kind == DefectKind::Missing) {
    observe(evaluation, {*defect.port}, Rule::Missing, "the cable " + defect.problem);
  } else {
    observe(evaluation, {*defect.port, defect.far}, Rule::Miswired,
            fmt::format("the cable in {}: {}", defect.problem, defect.advice));
  }
}

// The rule of slow links has it, or will once its host has booted, or the operator accepted it.
bool is_known_to_be_slow(const Evaluation& evaluation, PortKey port) {
  const Memory& memory = evaluation.memories.read(port);
  return memory.rates != RateHistory() || memory.states.contains(Rule::Degraded);
}

}  // namespace

PlanDefects find_plan_defects(const Settings& settings, const Topology& topology,
                              const Names& names) {
  if (!settings.plan) return {};
  cabling::Inspection inspection;
  cabling::check_plan(cabling::Layout(topology, names), *settings.plan, inspection);
  std::erase_if(inspection.defects, [](const Defect& defect) {
    return defect.kind == DefectKind::Unplanned || defect.has_been_up;
  });
  std::ranges::stable_sort(inspection.defects, {}, &Defect::kind);
  return std::move(inspection.defects);
}

void judge_plan(Evaluation& evaluation, const PlanDefects& defects) {
  std::map<DefectKind, size_t> counts;
  for (const Defect& defect : defects) ++counts[defect.kind];
  const Defect* first = nullptr;
  size_t others = 0;
  for (const Defect& defect : defects) {
    if (defect.kind == DefectKind::Slow && is_known_to_be_slow(evaluation, *defect.port)) continue;
    if (cabling::is_critical(defect.kind) && defect.port && counts[defect.kind] <= kMostIncidents) {
      judge_cable(evaluation, defect);
    } else if (others++ == 0) {
      first = &defect;
    }
  }
  if (!first || evaluation.shard.number != 1) return;
  observe(evaluation, Subject::of(Rule::PlanUnmet), Rule::PlanUnmet,
          fmt::format("the fabric differs from the plan in {} {}: {}", others,
                      others == 1 ? "place" : "places, such as", first->problem));
}

}  // namespace perfmgr::health
