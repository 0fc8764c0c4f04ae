#pragma once

#include "perfmgr/analysis/open_episode.h"

namespace perfmgr::analysis {

struct Episodes {
  std::vector<Episode> worst;  // the worst first
  size_t count = 0;
};

// Traces frames as they come, and joins their roots into episodes. Its memory depends on the size
// of the fabric alone.
class EpisodeFinder {
 public:
  // With a job, which must be updated before each frame, the episodes that touch it come first, and
  // its faulty links count even if they stall nobody.
  EpisodeFinder(const LinkGraph& graph, const Focus& focus, const JobShare* job = nullptr);

  void add(const Frame& frame);
  Episodes finish() &&;

 private:
  Sighting& sighting_of(RootKey root);
  void gather(const Frame& frame, const Trace& trace);
  void choose_sightings();
  void keep_episodes_sharp();
  void record(const Frame& frame, const Trace& trace);
  void close(OpenEpisode& episode);
  void trim(size_t kept);

  const LinkGraph& graph_;
  const Focus& focus_;
  const JobShare* job_;
  Tracer tracer_;
  uint32_t frame_number_ = 0;
  std::vector<Sighting> sightings_;
  std::vector<int32_t> positions_;  // in sightings_, by RootKey
  // The last frame may already hold the start of an episode, so "before" is the one before it.
  std::vector<float> last_bytes_;
  std::vector<float> earlier_bytes_;
  std::map<RootKey, OpenEpisode> open_;
  Episodes closed_;
};

}  // namespace perfmgr::analysis
