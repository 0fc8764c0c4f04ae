#pragma once

#include "fabric/event.h"
#include "perfmgr/analysis/job_cost.h"

namespace perfmgr::analysis {

// What JobScreen found for one job.
struct Screening {
  enum class Result : uint8_t {
    LinkDown,  // one of its own was down at some time
    Hindered,  // its links were stalled, full or faulty for long enough to matter
    Unseen,    // nothing was found, but too little was seen to rule it out
    Clear,
    Idle,
  };

  Result result = Result::Unseen;
  float lost_seconds = kUnknown;  // to others' traffic and to faults, roughly
  float suspicion = 0;            // by which to choose the jobs that deserve an analysis
};

struct ScreenedJob {
  Period period;
  std::vector<JobPort> ports;
};

// Sorts many jobs, in one pass over the frames, into those that the fabric cannot have slowed and
// those that need a JobAnalysis. A frame may be longer than a job, so all the trouble in a frame is
// taken to have met each job that overlaps it. It never blames the fabric.
class JobScreen {
 public:
  JobScreen(const LinkGraph& graph, std::span<const ScreenedJob> jobs);

  // The paths from now on, which must last until the next call. It comes before the first frame.
  void route(const Paths& paths);
  // Frames come in time order, and cover the whole fabric.
  void add(const Frame& frame);
  // Parallel to the jobs. `events` are those of kind LinkDown, RateChanged, Recabled and Replaced.
  std::vector<Screening> finish(std::span<const Event> events) const;

 private:
  struct Trunk {
    LinkId link;
    float share;  // of the job's traffic, if each port sends to every other alike
  };
  struct Tally {
    std::optional<std::vector<Trunk>> trunks;  // only while it runs
    float seen = 0;                            // these are in seconds
    float most_hindered = 0;
    float waited = 0;
    std::vector<JobStep> steps;  // with the waiting that was not its own doing
    bool idle = true;
    bool link_down = false;
  };
  class Visit;

  void measure_hindrance(const Frame& frame);
  std::vector<Trunk> trunks_of(const ScreenedJob& job) const;
  void add(const Frame& frame, const ScreenedJob& job, Tally& tally) const;

  const LinkGraph& graph_;
  std::span<const ScreenedJob> jobs_;
  const Paths* paths_ = nullptr;
  std::vector<Tally> tallies_;
  // The most of the frame's time that traffic can have lost: by LinkId, and by NodeId on any link
  // to or from another switch. The first is unknown where the link was not seen throughout.
  std::vector<float> hindrance_;
  std::vector<float> hindrance_at_;
};

}  // namespace perfmgr::analysis
