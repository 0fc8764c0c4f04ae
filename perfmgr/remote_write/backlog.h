#pragma once

#include <span>

#include "perfmgr/metrics/port_view.h"

namespace perfmgr::storage {
class Reader;
}

namespace perfmgr::remote_write {

// Turns the stored deltas of a period back into running totals.
//
// Only the latest totals are known, so it takes the period's deltas off them and then adds them
// again in order. However much history has been purged, it thus ends at the totals of a scrape.
class Backlog {
 public:
  // A port's totals at each of its readings in a window, in order; perhaps none.
  using Visit = std::function<void(const metrics::PortView&, std::span<const metrics::PortTotals>)>;

  // `state` is that of the commit that ends the period. Reads the whole period once.
  Backlog(storage::Reader& reader, metrics::LiveState state, Period period);

  // They cover the period. Each is short, apart from time with no samples, because receivers refuse
  // a series that is far behind the others.
  const std::vector<Period>& windows() const { return windows_; }

  // To be called for each window in turn. Makes state() show the fabric as it was then.
  void enter(Period window);
  void replay(const Visit& visit);

  const metrics::LiveState& state() const { return state_; }

 private:
  void rewind(Period period);
  void replay(std::span<const metrics::ExportedPort> ports, const Visit& visit);

  storage::Reader& reader_;
  metrics::LiveState state_;
  std::shared_ptr<const Topology> latest_topology_;
  std::vector<Period> windows_;
  Period window_;
  size_t sweeps_per_window_ = 1;
};

}  // namespace perfmgr::remote_write
