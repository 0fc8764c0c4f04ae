#pragma once

#include <optional>
#include <vector>

#include "perfmgr/sim/fabric.h"

namespace perfmgr::sim {

enum class RootKind : uint8_t {
  Incast,
  SlowDrain,
  OverloadedLink,  // the static routes of several flows meet on it
  UnevenLink,      // its switch favours it over its equals
  DegradedLink,    // it runs narrow, has errors, or both
};

struct PlantedRoot {
  RootKind kind{};
  PortKey port;  // the sending end of the link that is full; for a host, the switch's port
  PortKey far_end;
  Period period;
  double drain = 1;              // of a SlowDrain
  std::optional<LinkRate> rate;  // of a DegradedLink
  double bit_error_rate = 0;     // of a DegradedLink
};

// What slowed the job of interest.
enum class Cause : uint8_t {
  Nothing,  // it lost under 2% of its time; the roots are elsewhere
  Fabric,   // the first root, which is a bad link or the doing of others
  Itself,   // its own traffic made the first root
  OwnHost,  // the first root is one of its hosts, which drains slowly
};

struct Scenario {
  Settings settings;               // for the fabric, whose clock must start at `period.since`
  Period period;                   // to record
  std::vector<Job> jobs;           // the first is the job of interest; the job mix runs beside them
  std::vector<PlantedRoot> roots;  // one or two
  Cause cause{};
  double lost_share = 0;  // of the time of the job of interest
};

// Draws a scenario of about 20 minutes. It is rehearsed on the traffic model, so that its labels
// are what happens and not just what was meant. Throws Error if the topology has no room for one.
Scenario make_scenario(const Topology& topology, uint64_t seed, Time start);

// Schedules its jobs and faults.
void play(const Scenario& scenario, Fabric& fabric);

}  // namespace perfmgr::sim
