#pragma once

#include <set>

#include "fabric/event.h"
#include "perfmgr/analysis/playback.h"
#include "perfmgr/analysis/run.h"
#include "perfmgr/analysis/verdict.h"
#include "perfmgr/analysis/wording.h"

namespace perfmgr::analysis {

// All that the recording has on one run.
class JobStudy {
 public:
  JobStudy(history::Source& source, Run run);
  JobStudy(const JobStudy&) = delete;

  // Reads the period and comes to a judgement. `also` is shown each frame too.
  void examine(const std::function<void(const Frame&)>& also = {});

  const Run& run() const { return run_; }
  Playback& playback() { return playback_; }
  const Playback& playback() const { return playback_; }
  const LinkGraph& graph() const { return playback_.graph(); }
  const Wording& wording() const { return wording_; }
  Milliseconds time_running() const { return run_.time_running(playback_.examined()); }
  const JobShare& share() const { return share_; }
  const JobTraffic& traffic() const { return traffic_; }
  const Judgement& judgement() const { return judgement_; }
  // The links that the job can use among its hosts, and the roots of its findings.
  bool concerns(LinkId id) const { return traffic_.in_reach(id) || roots_.contains(id); }
  // On those links; the latest, oldest first.
  const std::vector<Event>& events() const { return events_; }
  // The first time that one of its own links went down while it was sending.
  const std::optional<Event>& lost_link() const { return lost_link_; }

  // Gives the first so many findings their exact edges, as the one that decides has already.
  void sharpen(size_t count);

 private:
  void load_events();
  bool concerns(const Event& event) const;
  bool lost_by_job(const Event& event) const;

  history::Source& source_;
  Run run_;
  Playback playback_;
  history::Selected hosts_;
  JobShare share_;
  Wording wording_;
  JobTraffic traffic_;
  Judgement judgement_;
  std::set<LinkId> roots_;
  std::vector<Event> events_;
  std::optional<Event> lost_link_;
  size_t sharpened_ = 0;
};

}  // namespace perfmgr::analysis
