#pragma once

#include <functional>

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/link_history.h"
#include "perfmgr/analysis/steps.h"

namespace perfmgr::analysis {

// A period of the recording as frames, with each link's state and rate as they were at the time.
// What limits it goes into the source's notes.
class Playback {
 public:
  Playback(history::Source& source, Period period);

  const LinkGraph& graph() const { return links_.graph(); }
  // In the frames, the links outside it keep their mean.
  const Focus& focus() const { return focus_; }
  Period period() const { return asked_; }
  // Whether any of the period was recorded with traffic and stalls, or only in health mode.
  bool has_traffic() const { return profiled_.has_value(); }
  bool health_mode_only() const { return !profiled_ && watched_; }
  // The period, less the edges that plan_for_job() left out.
  Period examined() const { return examined_; }
  Milliseconds step() const { return step_; }

  // One of these two comes before play(). Where there is much to read, each looks at the period as
  // a whole first, and narrows the focus to the trouble that matters.
  void plan_for_fabric();
  void plan_for_job(const std::function<bool(LinkId)>& needed);
  void coarsen_to(Milliseconds step) { step_ = std::max(step_, step); }

  // Call it once.
  void play(const std::function<void(const Frame&)>& visit);
  // Moves an episode's edges from those of frames to those of samples, where these are kept.
  void sharpen(Episode& episode) const;

 private:
  void find_recordings();
  void narrow_focus(const std::function<bool(LinkId)>& needed);
  bool edges_are_costly() const;
  void zoom_in_on_stalls();

  history::Source& source_;
  Period asked_;
  Period examined_;
  LinkHistory links_;
  Focus focus_;
  std::optional<Period> profiled_;
  bool watched_ = false;
  Resolution resolution_{};
  Milliseconds step_{};
  Frame means_;            // empty unless the focus was narrowed
  std::vector<Time> hot_;  // the starts of the steps that are played in finer ones
};

}  // namespace perfmgr::analysis
