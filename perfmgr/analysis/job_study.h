#pragma once

#include "fabric/event.h"
#include "perfmgr/analysis/playback.h"
#include "perfmgr/analysis/run.h"
#include "perfmgr/analysis/verdict.h"
#include "perfmgr/analysis/wording.h"

namespace perfmgr::analysis {

// All that the recording has on one run.
class JobStudy {
 public:
  JobStudy(commands::Context& context, Run run);
  JobStudy(const JobStudy&) = delete;

  // Reads the period and comes to a judgement. `also` is shown each frame too.
  void examine(const std::function<void(const Frame&)>& also = {});

  const Run& run() const { return run_; }
  Playback& playback() { return playback_; }
  const Playback& playback() const { return playback_; }
  const LinkGraph& graph() const { return playback_.graph(); }
  const Wording& wording() const { return wording_; }
  const JobShare& share() const { return share_; }
  const JobTraffic& traffic() const { return traffic_; }
  const Judgement& judgement() const { return judgement_; }
  // On the links that the job can use; the latest, oldest first.
  const std::vector<Event>& events() const { return events_; }
  // The first time that one of its own links went down while it was sending.
  const std::optional<Event>& lost_link() const { return lost_link_; }

  // Gives the first so many findings their exact edges, as the one that decides has already.
  void sharpen(size_t count);

 private:
  void load_events();
  bool lost_by_job(const Event& event) const;

  commands::Context& context_;
  Run run_;
  Playback playback_;
  Wording wording_;
  JobShare share_;
  JobTraffic traffic_;
  Judgement judgement_;
  std::vector<Event> events_;
  std::optional<Event> lost_link_;
  size_t sharpened_ = 0;
};

}  // namespace perfmgr::analysis
