#pragma once

#include <memory>

#include "discovery/topology_source.h"
#include "perfmgr/daemon/settings.h"
#include "perfmgr/mad/clock.h"
#include "perfmgr/mad/transport.h"

namespace perfmgr::storage {
class Store;
}

namespace perfmgr::daemon {

// The three seams, filled in for a real fabric or a simulated one.
class Connection {
 public:
  virtual ~Connection() = default;

  // Before the first scan: a simulated fabric goes on from where the history ends.
  virtual void resume(const storage::Store& store) = 0;

  virtual discovery::TopologySource& source() = 0;
  virtual mad::MadTransport& transport() = 0;
  virtual Clock& clock() = 0;
  virtual std::string description() const = 0;

  // Between sweeps: whether the clock is still in the past, where sleeping takes no time. Once it
  // says no, the clock is the real one.
  virtual bool backfilling() = 0;
};

// These throw Error, and say what is missing.
std::unique_ptr<Connection> connect_to_fabric(const Settings& settings);
std::unique_ptr<Connection> connect_to_simulation(const Settings& settings);

}  // namespace perfmgr::daemon
