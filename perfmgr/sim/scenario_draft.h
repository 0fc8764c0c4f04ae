#pragma once

#include "perfmgr/sim/random.h"
#include "perfmgr/sim/router.h"
#include "perfmgr/sim/scenario.h"

namespace perfmgr::sim {

// What a scenario is meant to show.
struct Plot {
  Cause cause{};
  Routing routing{};
  std::vector<RootKind> roots;
};

Plot draw_plot(Random& random);

// Places one attempt at a plot on a network. Whether it works out is for a rehearsal to say.
class ScenarioDraft {
 public:
  ScenarioDraft(const Network& network, Router& router, std::vector<Host> hosts, Random& random)
      : network_(network), router_(router), free_(std::move(hosts)), random_(random) {}

  // None if the hosts or links that it needs were not found.
  std::optional<Scenario> write(const Plot& plot, Time start);

 private:
  using Path = std::vector<Index>;

  void place_job(const Plot& plot);
  Path path(const Host& from, const Host& to);
  Path job_path();
  Host take(size_t position);
  Host take_any() { return take(random_.below(free_.size())); }
  // Two free hosts whose route crosses the link. Takes them out of the free ones.
  std::optional<std::pair<Host, Host>> take_pair_across(Index link);
  Job& add_job(Pattern pattern, std::vector<Host> hosts, Period period);
  PlantedRoot& add_root(RootKind kind, Index link, Period period);
  Period draw_period();

  // `on_the_way` is a path of the job of interest for the root to hold up, or empty.
  bool plant(RootKind kind, const Path& on_the_way);
  bool plant_at_host(RootKind kind, const Path& on_the_way);
  bool plant_between_switches(RootKind kind, const Path& on_the_way);
  bool plant_degraded(const Path& on_the_way);
  bool plant_own_host();

  const Network& network_;
  Router& router_;
  std::vector<Host> free_;
  Random& random_;
  Scenario scenario_;
};

}  // namespace perfmgr::sim
