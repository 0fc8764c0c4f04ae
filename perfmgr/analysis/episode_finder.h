#pragma once

#include <functional>
#include <map>

#include "perfmgr/analysis/victims.h"

namespace perfmgr::analysis {

// The stall that one frame attributes to one root.
struct RootStall {
  RootKey root = 0;
  RootLink lead;  // the most blamed of its links
  float stall = 0;
  float measured_stall = 0;
  float worst_stall = 0;  // of one port
  float interest = 0;
};

// An episode that may still grow.
class OpenEpisode {
 public:
  explicit OpenEpisode(Period counted) : counted_(counted) {}

  // For each frame, this comes before the next two.
  void add(const LinkGraph& graph, const Frame& frame, uint32_t frame_number,
           const RootStall& root_stall);
  void add_root(const RootLink& root, const Frame& frame, const RecentTraffic& recent);
  void add_victim(const HeldLink& held, float share, const Frame& frame,
                  const RecentTraffic& recent);

  // How heavy a root_stall is beside the heaviest so far.
  float compare(const RootStall& root_stall) const;
  bool is_moment() const { return episode_.first_frame == episode_.last_frame; }
  Time end() const { return episode_.extent.until; }
  bool is_trifling() const;
  Episode close(const LinkGraph& graph, const LinkStates& states, const Paths* paths,
                const RecentTraffic& recent) &&;

 private:
  float counted_seconds(const Frame& frame) const;
  uint32_t age() const { return episode_.last_frame - episode_.first_frame; }
  void name_roots();

  Period counted_;
  Episode episode_;
  std::array<float, kRootKinds> votes_{};
  std::array<Mean, 7> evidence_;
  float heaviest_ = -1;  // the worst stall of one port in one frame
  std::map<LinkId, float> blame_;
  float whole_seconds_ = 0;  // stalled, whether counted or not
  VictimTally victims_;
};

struct Episodes {
  std::vector<Episode> worst;  // the worst first
  size_t count = 0;
};

// Traces frames as they come, and joins their roots into episodes. Its memory depends on the size
// of the fabric alone.
class EpisodeFinder {
 public:
  // Is shown each trace, and says for what part of the frame some roots may have held up a job.
  using Interest = std::function<std::map<RootKey, float>(const Frame&, const Trace&)>;

  // The episodes of most interest come first, and faulty links of any count even if they stall
  // nobody. Without `paths`, routes are taken to be those of a tree.
  EpisodeFinder(const LinkGraph& graph, const Subgraph& subgraph, Interest interest = {},
                const Paths* paths = nullptr);

  // Frames outside the period still show who took part in an episode, but add no seconds.
  void count_only(Period period) { counted_ = period; }

  void add(const Frame& frame);
  Episodes finish() &&;

 private:
  RootStall& root_stall_of(RootKey root);
  void gather(const Frame& frame, const Trace& trace);
  void choose_root_stalls();
  void keep_episodes_sharp();
  void record(const Frame& frame, const Trace& trace);
  void close(OpenEpisode& episode);
  void trim(size_t kept);

  const LinkGraph& graph_;
  const Subgraph& subgraph_;
  Interest interest_;
  const Paths* paths_;
  Period counted_ = Period::everything();
  Tracer tracer_;
  uint32_t frame_number_ = 0;
  std::vector<RootStall> root_stalls_;
  std::vector<int32_t> positions_;  // in root_stalls_, by RootKey
  RecentTraffic recent_;
  std::map<RootKey, OpenEpisode> open_;
  Episodes closed_;
};

}  // namespace perfmgr::analysis
