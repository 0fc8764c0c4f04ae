#pragma once

#include "perfmgr/cabling/defect.h"
#include "perfmgr/health/evaluation.h"

namespace perfmgr::health {

// What the rules hold against the cabling plan in one topology. A cable that has been up in its
// place and is down now is left to the rules of links and hosts, which know a reboot from a fault.
using PlanDefects = std::vector<cabling::Defect>;

// None without a plan.
PlanDefects find_plan_defects(const Settings& settings, const Topology& topology,
                              const Names& names);

void judge_plan(Evaluation& evaluation, const PlanDefects& defects);

}  // namespace perfmgr::health
