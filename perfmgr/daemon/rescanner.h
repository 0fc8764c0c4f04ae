#pragma once

#include <thread>

#include "base/time.h"
#include "discovery/topology_source.h"
#include "perfmgr/daemon/pending_value.h"
#include "perfmgr/sweep/fabric_view.h"

namespace perfmgr::daemon {

// Runs full scans beside the sweep, one at a time. Its functions belong to the sweep's thread.
class Rescanner {
 public:
  Rescanner(discovery::TopologySource& source, sweep::FabricView& view)
      : source_(source), view_(view) {}

  void request() { requested_ = true; }

  // Hands a finished scan to the view, and starts one that is due. Never waits.
  void tend(Milliseconds interval);

 private:
  discovery::TopologySource& source_;
  sweep::FabricView& view_;
  bool requested_ = false;
  Instant last_ended_ = std::chrono::steady_clock::now();
  PendingValue<std::optional<Topology>> outcome_;
  std::jthread thread_;
};

}  // namespace perfmgr::daemon
