#pragma once

#include <map>
#include <unordered_map>

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/job_share.h"
#include "perfmgr/analysis/statistics.h"
#include "perfmgr/analysis/tracer.h"

namespace perfmgr::analysis {

// What one frame lays on one root.
struct Sighting {
  RootKey root = 0;
  RootLink lead;  // the most blamed of its links
  float stall = 0;
  float measured_stall = 0;
  float worst_stall = 0;     // of one port
  float job_stall = 0;       // added up over the job's ports
  float job_sure_stall = 0;  // of its worst port
  float job_share = 0;
  float job_most_share = 0;
};

// An episode that may still grow.
class OpenEpisode {
 public:
  void add(const LinkGraph& graph, const Frame& frame, uint32_t frame_number,
           const Sighting& sighting, size_t job_ports);
  void add_root(LinkId link, float blame_seconds) { blame_[link] += blame_seconds; }
  void add_victim(const HeldLink& held, float share, const Frame& frame, float bytes_before,
                  bool in_job);

  // How heavy a sighting is beside the heaviest so far.
  float compare(const Sighting& sighting) const;
  bool is_moment() const { return episode_.first_frame == episode_.last_frame; }
  Time end() const { return episode_.period.until; }
  Episode close(const LinkGraph& graph) &&;

 private:
  struct Member {
    Victim victim;
    Mean bytes;
    bool in_job = false;
  };

  void name_roots();
  void sort_victims(const LinkGraph& graph);

  Episode episode_;
  std::array<float, kRootKinds> votes_{};
  std::array<Mean, 7> evidence_;
  Mean job_share_;
  Mean job_most_share_;
  float heaviest_ = -1;  // the worst stall of one port in one frame
  std::map<LinkId, float> blame_;
  std::unordered_map<LinkId, Member> members_;
};

}  // namespace perfmgr::analysis
