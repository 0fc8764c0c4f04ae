#pragma once

#include <optional>

#include "perfmgr/sim/fabric.h"

namespace perfmgr::sim {

// The demo: one job runs twice on the same hosts. A cable on its way grows marginal, and between
// the runs it drops to one lane and starts to corrupt packets. It stays that way.
struct Story {
  std::vector<Host> hosts;
  Period good_run;
  Period slow_run;
  Time cable_declines;
  Time cable_fails;
  PortKey cable;  // the end that sends the job's traffic
  PortKey cable_far_end;
};

// Places the story inside `period`. None if the topology is too small for it.
std::optional<Story> make_story(const Topology& topology, Period period);

// What `perfmgrd --simulate` runs: a worn fabric with the job mix, clear of a story's hosts.
Settings demo_settings(const std::optional<Story>& story, Milliseconds interval = {});

// Schedules its jobs and its fault.
void play(const Story& story, Fabric& fabric);

}  // namespace perfmgr::sim
