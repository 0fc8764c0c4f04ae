#pragma once

#include <functional>

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/link_history.h"
#include "perfmgr/analysis/paths.h"

namespace perfmgr::analysis {

// How finely a period was recorded with traffic, and is still kept. The interval is 0 if it was
// not.
Resolution resolution_of(history::Source& source, Period period);

// Reads a period of the recording as frames, with each link's state and rate as they were at the
// time. What limits it goes into the source's notes.
class FrameReader {
 public:
  FrameReader(history::Source& source, Period period);

  const LinkGraph& graph() const { return links_.graph(); }
  LinkHistory& links() { return links_; }
  // In the frames, the links outside it keep their mean.
  const Subgraph& subgraph() const { return subgraph_; }
  Period period() const { return asked_; }
  // Whether any of the period was recorded with traffic and stalls, or only in health mode.
  bool has_traffic() const { return profiled_.has_value(); }
  bool health_mode_only() const { return !profiled_ && watched_; }
  // The period, less the edges that plan_for_job() left out.
  Period examined() const { return examined_; }
  Milliseconds step() const { return step_; }
  // Between sweeps, at the longest; 0 without traffic.
  Milliseconds interval() const { return resolution_.interval; }

  // One of these two comes before read(). Where there is much to read, each looks at the period as
  // a whole first, and narrows the subgraph to the trouble that matters.
  void plan_for_fabric();
  void plan_for_job(const std::function<bool(LinkId)>& needed);
  void coarsen_to(Milliseconds step) { step_ = std::max(step_, step); }

  // These come after a plan. The paths are those at the end of the period, in the mode that its
  // traffic shows.
  const Paths& paths();
  Paths paths_at(Time time);
  // When a switch's table was first read or was found to have changed, in order.
  std::vector<Time> reroutes() const { return reroutes(asked_); }
  std::vector<Time> reroutes(Period period) const;

  // Call it once.
  void read(const std::function<void(const Frame&)>& visit);
  // In place of a plan and read(): the whole fabric, in these steps.
  void read(std::span<const SteppedPeriod> stretches,
            const std::function<void(const Frame&)>& visit);
  // Moves an episode's edges from those of frames to those of samples, where these are kept.
  void refine_edges(Episode& episode) const { refine_edges(episode, step_); }
  void refine_edges(Episode& episode, Milliseconds step) const;

 private:
  void find_recordings();
  void narrow_subgraph(const std::function<bool(LinkId)>& needed);
  Period in_whole_rollups(Period period) const;
  bool edges_are_costly() const;
  void zoom_in_on_stalls();

  history::Source& source_;
  Period asked_;
  Period examined_;
  LinkHistory links_;
  Subgraph subgraph_;
  std::optional<Period> profiled_;
  bool watched_ = false;
  Resolution resolution_{};
  Milliseconds step_{};
  Frame means_;            // empty unless the subgraph was narrowed
  std::vector<Time> hot_;  // the starts of the steps that are read in finer ones
  std::optional<Paths> paths_;
};

}  // namespace perfmgr::analysis
