#include "perfmgr/metrics/live_state.h"

namespace perfmgr::metrics {

std::vector<PortTotals> port_totals(const Ledger& ledger) {
  std::vector<PortTotals> ports;
  ports.reserve(ledger.tallies().size());
  for (const Tally& tally : ledger.tallies()) {
    const CounterSet read =
        tally.traffic_time == tally.time ? tally.present : tally.present & kErrorCounters;
    const CounterSet stuck = tally.stuck() & read;
    ports.push_back({tally.port, tally.time, read - stuck, stuck, tally.totals});
  }
  return ports;
}

void DaemonTotals::add(const SweepStats& sweep) {
  ++sweeps;
  late_sweeps += sweep.late;
  dropped_sweeps += sweep.sweeps_dropped;
  mads += sweep.mads;
  timeouts += sweep.timeouts;
  bad_replies += sweep.bad_replies;
}

}  // namespace perfmgr::metrics
