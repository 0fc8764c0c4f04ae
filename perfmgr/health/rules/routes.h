#pragma once

#include "fabric/route_survey.h"
#include "perfmgr/health/evaluation.h"

namespace perfmgr::health {

// Judges black holes and loops, by routes that have settled and the topology that they were for.
class BrokenRoutes {
 public:
  // Fills in `cut_off`. Call it before judge_hosts.
  void judge(Evaluation& evaluation, const RouteState& state);

  // The entries that a mend would change. Read at every turn, they show whether a fault lasts.
  const std::vector<RouteEntry>& suspects() const { return suspects_; }

 private:
  void survey(const SettledRoutes& routes);
  Finding describe(const Topology& topology, std::span<const RouteFault* const> faults) const;

  std::weak_ptr<const SettledRoutes> surveyed_;
  std::vector<PortKey> endpoints_;
  std::vector<RouteFault> faults_;
  std::vector<RouteEntry> suspects_;
  std::unordered_set<Guid> cut_off_;
  // The last finding, which takes long to make when there are many faults, and what it was made of.
  std::vector<const RouteFault*> described_;
  Finding finding_;
  std::vector<PortKey> destinations_;
};

}  // namespace perfmgr::health
