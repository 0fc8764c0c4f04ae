#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

// Checks single links by directed route, which works whatever the LIDs and routes are, and tells
// the view what it saw. It spares a scan of the whole fabric at each sign of change.
class LinkChecker {
 public:
  LinkChecker(const Settings& settings, FabricView& view, SmpQueue& smps)
      : settings_(settings), view_(view), smps_(smps) {}

  // A device is silent or not where it was: checks it and the links that lead to it.
  void check_device(PortKey device);
  // A link may have gone down, come up or retrained.
  void check_link(PortKey port);
  // A switch has appeared: finds what is on its ports.
  void explore(Guid node);

  // The topology has changed, so what could not be reached may have another route.
  void retry_blocked();
  bool waits_for_routes() const { return idle() && !blocked_.empty(); }

  // To be called once a sweep. Renews the allowance of SMPs, and checks the next few links in turn.
  void check_next_links();
  bool idle() const { return active_ == 0; }

 private:
  // SMPs for each second. A subnet manager that is rerouting needs the management lane more than we
  // do.
  static constexpr unsigned kSmpAllowance = 2048;

  // Reading a port's state takes one SMP. Both ends are examined in full only if it has changed.
  enum class Depth { State, Full };
  struct Check {
    PortKey port;  // on a switch or the origin, where it can be asked while its link is down
    Depth depth;
  };

  void add(PortKey port, Depth depth, bool urgent = false);
  void add_last_hop(PortKey port);
  void block(PortKey port, Depth depth, const std::vector<uint8_t>& hops);
  void start_checks();
  void finish();
  void read_state(PortKey port, const discovery::DirectedPath& route);
  void examine_near_end(PortKey port, const discovery::DirectedPath& route);
  void examine_far_end(Node near, std::vector<uint8_t> hops);

  const Settings& settings_;
  FabricView& view_;
  SmpQueue& smps_;

  std::deque<Check> waiting_;
  std::unordered_set<PortKey> waiting_full_;
  std::unordered_set<PortKey> waiting_state_;
  std::unordered_set<Guid> unreachable_;  // timed out in this sweep, so they are not asked again
  std::unordered_map<PortKey, Depth> blocked_;
  unsigned active_ = 0;
  unsigned allowance_ = kSmpAllowance;
  size_t down_cursor_ = 0, unsettled_cursor_ = 0, waiting_cursor_ = 0, up_cursor_ = 0;
};

}  // namespace perfmgr::sweep
