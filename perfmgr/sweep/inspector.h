#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "perfmgr/sweep/fabric_view.h"
#include "perfmgr/sweep/smp_queue.h"

namespace perfmgr::sweep {

// Looks at single links by directed route, which works whatever the LIDs and routes are, and tells
// the view what it saw. It spares a scan of the whole fabric at each sign of change.
class Inspector {
 public:
  Inspector(const Settings& settings, FabricView& view, SmpQueue& smps)
      : settings_(settings), view_(view), smps_(smps) {}

  // A device is silent or not where it was: looks at it and at the links that lead to it.
  void look_for(PortKey device);
  // A link may have gone down, come up or retrained.
  void look_at(PortKey port);
  // A switch has appeared: finds what is on its ports.
  void explore(Guid node);

  // The topology has changed, so what could not be reached may have another route.
  void retry_blocked();
  bool waits_for_routes() const { return idle() && !blocked_.empty(); }

  // Once a sweep: renews its allowance, and checks a few links that gave no sign.
  void patrol();
  bool idle() const { return active_ == 0; }

  // Whether another subnet manager has taken over since the last call.
  bool take_manager_change() { return std::exchange(manager_changed_, false); }

 private:
  // For each second. A subnet manager that is rerouting needs the management lane more than we do.
  static constexpr unsigned kSmpAllowance = 2048;

  // A glance takes one SMP, and becomes a look only if the port's state is not the known one.
  enum class Depth { Glance, Look };
  struct Errand {
    PortKey port;  // on a switch or the origin, where it can be asked while its link is down
    Depth depth;
  };

  void add(PortKey port, Depth depth, bool urgent = false);
  void add_approach(PortKey port);
  void block(PortKey port, Depth depth, const std::vector<uint8_t>& hops);
  void start_errands();
  void finish();
  void glance(PortKey port, const discovery::DirectedPath& route);
  void look(PortKey port, const discovery::DirectedPath& route);
  void look_across(Node near, std::vector<uint8_t> hops);
  void check_manager();

  const Settings& settings_;
  FabricView& view_;
  SmpQueue& smps_;

  std::deque<Errand> waiting_;
  std::unordered_set<PortKey> waiting_looks_;
  std::unordered_set<PortKey> waiting_glances_;
  std::unordered_set<Guid> unreachable_;  // in this sweep, so not worth more timeouts
  std::unordered_map<PortKey, Depth> blocked_;
  unsigned active_ = 0;
  unsigned allowance_ = kSmpAllowance;
  size_t down_cursor_ = 0, unsettled_cursor_ = 0, up_cursor_ = 0;
  std::optional<Lid> manager_;
  bool manager_changed_ = false;
};

}  // namespace perfmgr::sweep
