#pragma once

#include <set>

#include "fabric/event.h"
#include "perfmgr/analysis/dead_rails.h"
#include "perfmgr/analysis/frame_reader.h"
#include "perfmgr/analysis/run.h"
#include "perfmgr/analysis/verdict.h"
#include "perfmgr/analysis/wording.h"

namespace perfmgr::analysis {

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
  // The links that the job can use among its hosts, and the roots of its impacts.
  bool concerns(LinkId id) const { return traffic_.in_reach(id) || roots_.contains(id); }
  // On those links; the latest, oldest first.
  const std::vector<Event>& events() const { return events_; }
  // The first time that one of its own links went down while it was sending.
  const std::optional<Event>& lost_link() const { return lost_link_; }
  const std::vector<DeadRail>& dead_rails() const { return dead_rails_; }
  const Names& names() const { return hosts_.names.all(); }

  // Finds the exact start and end of the first `count` impacts. examine() does so for the first.
  void refine_edges(size_t count);

 private:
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
  Judgement judgement_;
  std::set<LinkId> roots_;
  std::vector<Event> events_;
  std::optional<Event> lost_link_;
  std::vector<DeadRail> dead_rails_;
  size_t refined_ = 0;
};

}  // namespace perfmgr::analysis
