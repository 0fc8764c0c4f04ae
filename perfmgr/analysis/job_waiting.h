#pragma once

#include <map>

#include "perfmgr/analysis/job_share.h"
#include "perfmgr/analysis/tracer.h"

namespace perfmgr::analysis {

// Whose doing it is that a job waits.
enum class Blame : uint8_t {
  Fabric,  // others' traffic, another's slow host, or a faulty link
  Host,    // one of its own hosts takes data slowly
  Own,     // its own traffic
};
inline constexpr size_t kBlames = 3;

// For each Blame, a part of a frame's time.
using Waits = std::array<Estimate, kBlames>;

// For what part of the time traffic waits on a link, if it is `share` of the link's bytes and takes
// turns with that many other inputs.
float waiting_on(const Load& load, float share, float rivals = 1);

// How long a job's traffic waited in each frame, and for which roots. Hosts that exchange data all
// wait for the slowest transfer, so the worst link counts, not the mean.
class JobWaiting {
 public:
  struct Root {
    Waits waits;
    float share = 0;  // the job's likely part of its traffic
  };
  struct Step {
    Waits waits;
    std::map<RootKey, Root> roots;
    // For what part of the time its bursts may have met others' on one link, stalled or not.
    float sharing = 0;
  };

  JobWaiting(const LinkGraph& graph, const JobShare& job) : graph_(graph), job_(job) {}

  // The job must have been updated with the frame. Returns what EpisodeFinder::Interest does.
  std::map<RootKey, float> add(const Frame& frame, const Trace& trace);

  std::span<const Step> steps() const { return steps_; }
  // The link on which its bursts may have met others' for longest, if there is one.
  std::optional<LinkId> most_shared_link() const;

 private:
  Waits blame(const Frame& frame, const RootLink& root) const;
  bool drains_like_peers(const Frame& frame, LinkId to_host) const;
  Estimate waiting(const Frame& frame, LinkId id) const;
  float count_rivals(const Frame& frame, LinkId id) const;
  void add_sharing(const Frame& frame, Step& step);

  const LinkGraph& graph_;
  const JobShare& job_;
  std::vector<Step> steps_;
  std::map<LinkId, float> shared_seconds_;
};

}  // namespace perfmgr::analysis
