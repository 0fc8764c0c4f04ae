#pragma once

#include <map>
#include <optional>

#include "fabric/summary.h"
#include "perfmgr/recorder/stepped_run.h"
#include "perfmgr/sim/fabric.h"
#include "perfmgr/sim/topologies.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::test {

using namespace std::chrono_literals;

// What inexact_counts() is compared with, so that a failure shows its list.
inline const std::string kNoFaults;

// A healthy simulated fabric and a recording of it, once a second. Tests depart from that.
class Lab {
 public:
  explicit Lab(const sim::Settings& model = {.hardware = sim::Hardware::Modern},
               Topology cabling = sim::fat_tree(4, 4));

  // Starts on first use, with the settings as they are then.
  recorder::SteppedRun& run();
  sweep::Result record(size_t sweeps = 1) { return run().record(sweeps); }
  // Ends the run without warning. The next use starts another.
  void crash() { run_.reset(); }

  // The n-th adapter or switch, and the switch port that an adapter hangs on. Host 0 is ours.
  PortKey host(size_t n) const;
  Guid switch_node(size_t n) const;
  PortKey far_end(PortKey port) const { return *topology.port(port)->far_end; }
  std::vector<PortKey> ports() const;
  Lid lid(PortKey port) { return run().store().topology()->port(port)->lid; }

  // What the database holds.
  std::vector<Sample> samples(PortKey port) const;
  std::vector<Summary> totals() const;  // beside ports()
  uint64_t stored(PortKey port, Counter counter) const;
  std::map<Counter, uint64_t> details(PortKey port, size_t end = kPerfMgtCount) const;
  std::vector<Event> events(EventKind kind) const;
  Topology stored_topology(Time at) const;

  // What really passed between a port's first reading and its last.
  uint64_t truth(PortKey port, Counter counter) const;
  // Lists each counter whose deltas do not add up to that, after a last sweep. Empty if all do.
  std::string inexact_counts();

  ScratchFolder folder;
  VirtualClock clock;
  Topology topology;
  sim::Fabric fabric;
  recorder::Settings settings;
  sweep::Settings sweep;

 private:
  std::optional<recorder::SteppedRun> run_;
};

}  // namespace perfmgr::test
