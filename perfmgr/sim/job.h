#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "fabric/topology.h"

namespace perfmgr::sim {

struct Host {
  std::string name;  // its adapter's GUID, if that has only a factory description
  std::vector<PortKey> rails;
};

// Adapters grouped by the first word of their description, in the order of their names.
std::vector<Host> find_hosts(const Topology& topology);

std::vector<Guid> adapters_of(const std::vector<Host>& hosts);

// In the first three, ranks wait for each other, so the slowest flow sets the pace of all.
enum class Pattern : uint8_t {
  Ring,  // as in an allreduce
  Stencil,
  AllToAll,
  Incast,  // all the others send to the first host
  Pairs,   // each host of the first half sends to one of the second
};

struct Job {
  std::string name;  // only a job with a name has an outcome
  std::vector<Host> hosts;
  Period period = Period::everything();
  Pattern pattern = Pattern::Ring;
  double intensity = 0.5;  // share of its line rate at which a rail wants to send
  Milliseconds burst{};    // of communication, when nothing slows it; 0 for no pauses
  Milliseconds pause{};    // of computation between bursts
  double noise = 0.05;     // of the intensity, from step to step
  unsigned packet_bytes = 3000;
};

// A link that was full, and so held up flows.
struct Bottleneck {
  PortKey port;                // the end that sends
  double stalled_seconds = 0;  // that it caused, summed over ports
};

struct Delay {
  PortKey bottleneck;
  double seconds = 0;
  double own_seconds = 0;  // the part in which nearly all of that link's traffic was the job's own
};

struct JobOutcome {
  double seconds = 0;         // that it has run
  std::vector<Delay> delays;  // the time that it lost, longest first

  double lost_share() const;
};

}  // namespace perfmgr::sim
