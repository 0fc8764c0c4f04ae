#pragma once

#include <map>

#include "perfmgr/sim/random.h"
#include "perfmgr/sweep/result.h"

namespace perfmgr::test {

// Makes up what sweeps read, at a small part of the simulator's cost, because it answers no MADs.
class MadeUpFabric {
 public:
  // Of sim::fat_tree, with several pods.
  MadeUpFabric(Topology topology, Time start);

  const Topology& topology() const { return topology_; }
  // The adapters' ports, less the local one, and one end of each link between switches.
  const std::vector<PortKey>& hosts() const { return hosts_; }
  const std::vector<PortKey>& trunks() const { return trunks_; }

  // It goes on over the next sweeps: down, up at SDR for two, down, and up at the full rate.
  void reboot(PortKey host);
  // Down for one sweep, and then up with so many lanes.
  void flap(PortKey trunk, uint8_t lanes);
  void replace_adapter(size_t host);
  void rename(PortKey host, const std::string& description);
  void replace_cable(PortKey port);
  // A few switches spread their routes over their uplinks in another way.
  void reroute();
  void add(PortKey port, Counter counter, uint64_t count);

  sweep::Result sweep(Time now, bool read_cables);

 private:
  struct End {
    Reading reading;
    uint32_t far = 0;               // in ends_
    double share_of_full_rate = 1;  // 0 while it is down
    bool answers = true;
    double words_per_second = 0;
    double waits_per_second = 0;
    std::array<uint64_t, 4> bits{};  // by kBitErrorSeries
    unsigned cables_fitted = 1;
    bool described = false;
  };
  struct Change {
    PortKey port;
    std::optional<LinkRate> rate;  // none takes the link down
  };

  End& end(PortKey port) { return ends_[positions_.at(port)]; }
  void apply(const Change& change);
  void route(size_t ordinal, unsigned shift, SettledRoutes& routes) const;
  void count_traffic(double seconds);
  void read_cable(End& end, Time now, sweep::Result& result);

  Topology topology_;
  std::shared_ptr<const Topology> published_;  // null after a change
  std::vector<PortKey> hosts_, trunks_;
  std::vector<End> ends_;
  std::unordered_map<PortKey, uint32_t> positions_;
  std::multimap<uint64_t, Change> changes_;  // by the number of their sweep
  RouteState routes_{.activity = RouteActivity::Checking};
  uint64_t sweeps_ = 0;
  Time last_sweep_, cables_read_;
  sim::Random random_{1, sim::kChatter};
};

}  // namespace perfmgr::test
