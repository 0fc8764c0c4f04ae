#pragma once

#include "perfmgr/health/hearing.h"

namespace perfmgr::health {

// A link that is up at less than it might be.
struct Shortfall {
  Cable cable;
  LinkRate expected;
  bool ran_faster = false;  // or else both its ends merely could
};

// The cables of one topology that need a look at every sweep.
struct Survey {
  std::vector<Cable> down;  // between switches
  std::vector<Cable>
      left_out;  // of a switch that has been replaced, and not plugged into the new one
  std::vector<Shortfall> shortfalls;
};

// Also notes the links that have slowed since `before`, and forgets what no longer applies.
Survey survey_links(const Topology& before, const Topology& topology, const Names& names,
                    Notebook& notes);

void judge_links(Hearing& hearing, const Survey& survey);

}  // namespace perfmgr::health
