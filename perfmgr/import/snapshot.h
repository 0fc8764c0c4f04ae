#pragma once

#include <map>
#include <span>
#include <vector>

#include "fabric/forwarding.h"
#include "fabric/sample.h"
#include "fabric/slow_reading.h"
#include "fabric/subnet_manager.h"
#include "fabric/topology.h"

namespace perfmgr::imports {

// A whole fabric at one moment, as other tools' files give it. The readings carry no time.
struct Snapshot {
  Topology topology;  // empty for files that only add to another snapshot
  std::vector<Reading> readings;
  std::vector<SlowReading> details;        // counters, one reading for each source
  std::map<PortKey, SlowReading> levels;   // gauges and properties
  std::optional<SubnetManagers> managers;  // none if the files do not say
  std::map<Guid, ForwardingTable> routes;

  // These replace what the subject had. The first is in the gauge's unit, and ignores a value that
  // cannot be stored; the second makes text printable, and ignores it if that leaves none.
  void set(PortKey subject, Gauge gauge, double value);
  void set(PortKey subject, Property property, PropertyContent value);

  // Takes in the other's gauges, properties and routes. It may know an adapter by a port's GUID.
  void add(Snapshot other);
};

// The node that each node GUID and port GUID stands for.
std::unordered_map<Guid, Guid> nodes_by_address(const Topology& topology);

// The form in which a database keeps it, which `code()` defines. Equal snapshots give equal
// bytes. Decoding throws Error for damage.
std::vector<uint8_t> encode(const Snapshot& snapshot);
Snapshot decode(std::span<const uint8_t> bytes);

}  // namespace perfmgr::imports
