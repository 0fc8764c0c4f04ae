#pragma once

#include <functional>

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/steps.h"
#include "perfmgr/commands/context.h"

namespace perfmgr::analysis {

// A period of the recording as frames, with each link's state and rate as they were at the time.
// What limits it goes into the context's notes.
class Playback {
 public:
  Playback(commands::Context& context, Period period);

  // The cabling is that of the period's end; rates follow the frames as they are played.
  const LinkGraph& graph() const { return graph_; }
  const Topology& topology() const { return topology_; }
  Period period() const { return asked_; }
  // Whether any of the period was recorded with traffic and stalls, or only in health mode.
  bool has_traffic() const { return profiled_.has_value(); }
  bool health_mode_only() const { return !profiled_ && watched_; }

  Milliseconds step() const { return step_; }
  void coarsen_to(Milliseconds step) { step_ = std::max(step_, step); }
  // On a large fabric, looks at the period as a whole first. Then only the links that are `needed`,
  // and the trouble connected with them, are played; the rest keep their mean. With none needed,
  // all trouble is played. That leaves time for finer steps.
  void focus(const std::function<bool(LinkId)>& needed = {});
  // Leaves out what was partly counted outside the period, as a job's hosts then had other work.
  void keep_inside();
  // Takes in a little more than the period, where that is much quicker.
  void round_outwards();
  // In a long period, plays the steps with the most stall in finer ones.
  void zoom_in_on_stalls();

  // Call it once.
  void play(const std::function<void(const Frame&)>& visit);
  // Moves an episode's edges from those of frames to those of samples, where these are kept.
  void sharpen(Episode& episode) const;

 private:
  struct Change {
    Time time;
    PortKey port;
    LinkRate before;  // both unknown if it went up or down
    LinkRate after;
    bool went_down = false;
  };

  void find_recordings();
  void load_changes();
  void apply(const Change& change, bool forwards);
  std::optional<Period> active_samples(LinkId link, Counter counter, Period window) const;

  commands::Context& context_;
  Period asked_;
  Topology topology_;
  LinkGraph graph_;
  std::optional<Period> profiled_;
  bool watched_ = false;
  Resolution resolution_{};
  Milliseconds step_{};
  Cables played_;
  Frame means_;  // empty if all cables are played
  std::vector<Time> hot_;
  std::vector<Change> changes_;
};

}  // namespace perfmgr::analysis
