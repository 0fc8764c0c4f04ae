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
  // Links that are as much the root: the other direction of a degraded cable, or those before an
  // incast's last link that carry all of it too.
  std::vector<PortKey> equivalents;
  Period period;
  double drain = 1;              // of a SlowDrain
  std::optional<LinkRate> rate;  // of a DegradedLink
  double bit_error_rate = 0;     // of a DegradedLink
  double stalled_seconds = 0;    // that it caused, summed over ports
  double lost_share = 0;         // of the time of the job of interest

  bool is(PortKey sender) const;
};

// What slowed the job of interest. All but the first cost it at least a tenth of its time.
enum class Cause : uint8_t {
  Nothing,  // it lost under 2% of its time; any roots are elsewhere
  Fabric,   // the first root, which is a bad link or the doing of others
  Itself,   // its own traffic: at the first root or, without one, all over the fabric
  OwnHost,  // the first root, which is one of its hosts that drains slowly
};

struct Scenario {
  Settings settings;      // for the fabric, whose clock must start at `period.since`
  Period period;          // to record
  std::vector<Job> jobs;  // the first is the job of interest; the job mix runs beside them
  // Up to two. Each causes at least twice the stalls of any bottleneck that was not planted.
  std::vector<PlantedRoot> roots;
  std::vector<Bottleneck> unplanted;  // worst first
  Cause cause{};
  double lost_share = 0;  // of the time of the job of interest
};

// Draws a scenario of ten minutes. It is rehearsed on the traffic model, so that its labels are
// what happens and not just what was meant. Throws Error if the topology has no room for one.
Scenario make_scenario(const Topology& topology, uint64_t seed, Time start);

// Schedules its jobs and faults.
void play(const Scenario& scenario, Fabric& fabric);

}  // namespace perfmgr::sim
