#pragma once

#include <set>

#include "fabric/event.h"
#include "perfmgr/analysis/dead_rails.h"
#include "perfmgr/analysis/frame_reader.h"
#include "perfmgr/analysis/manager_troubles.h"
#include "perfmgr/analysis/run.h"
#include "perfmgr/analysis/verdict.h"
#include "perfmgr/analysis/wording.h"

namespace perfmgr::analysis {

// The hosts outside a job whose traffic slowed it.
struct Culprits {
  struct Adapter {
    LinkId link = 0;  // out of it
    float bytes = 0;  // a second, that it sent, or was sent if it is at the root
  };
  Period period;
  std::vector<Adapter> adapters;  // none unless outside traffic did the harm
};

// Reads one run's part of the recording, and judges whether the fabric slowed it.
class JobAnalysis {
 public:
  JobAnalysis(history::Source& source, Run run);
  JobAnalysis(const JobAnalysis&) = delete;

  // Reads the period and comes to a judgement. `also` is shown each frame too.
  void examine(const std::function<void(const Frame&)>& also = {});

  const Run& run() const { return run_; }
  FrameReader& frames() { return frames_; }
  const FrameReader& frames() const { return frames_; }
  const LinkGraph& graph() const { return frames_.graph(); }
  const Wording& wording() const { return wording_; }
  Milliseconds time_running() const { return run_.time_running(frames_.examined()); }
  const JobShare& share() const { return share_; }
  const JobTraffic& traffic() const { return traffic_; }
  const Judgement& judgement() const { return judgement_; }
  RoutingMode routing() const { return routing_; }
  Culprits culprits() const;
  // The links that the job can use among its hosts, and the roots of its impacts.
  bool concerns(LinkId id) const { return traffic_.in_reach(id) || roots_.contains(id); }
  // On those links; the latest, oldest first.
  const std::vector<Event>& events() const { return events_; }
  // The first time that one of its own links went down while it was sending.
  const std::optional<Event>& lost_link() const { return lost_link_; }
  const std::vector<DeadRail>& dead_rails() const { return dead_rails_; }
  const std::vector<ManagerTrouble>& manager_troubles() const { return manager_troubles_; }
  const Names& names() const { return hosts_.names.all(); }

  // Finds the exact start and end of the first `count` impacts. examine() does so for the first.
  void refine_edges(size_t count);

 private:
  struct Routes {
    Time since;
    std::vector<bool> links;  // by LinkId
  };

  // The latest first.
  std::vector<Routes> find_routes();
  void load_events();
  bool concerns(const Event& event) const;
  bool lost_by_job(const Event& event) const;

  history::Source& source_;
  Run run_;
  FrameReader frames_;
  history::Selected hosts_;
  JobShare share_;
  Wording wording_;
  JobTraffic traffic_;
  std::vector<bool> shortest_;  // by LinkId: on a shortest path between its hosts
  RoutingMode routing_{};
  Judgement judgement_;
  std::set<LinkId> roots_;
  std::vector<Event> events_;
  std::optional<Event> lost_link_;
  std::vector<DeadRail> dead_rails_;
  std::vector<ManagerTrouble> manager_troubles_;
  size_t refined_ = 0;
};

}  // namespace perfmgr::analysis
