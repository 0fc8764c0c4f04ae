#pragma once

#include <deque>
#include <unordered_map>

#include "perfmgr/analysis/episode.h"
#include "perfmgr/analysis/statistics.h"
#include "perfmgr/analysis/tracer.h"

namespace perfmgr::analysis {

// What the links carried in the last few frames, in bytes a second. A frame beside an episode may
// hold a part of it, and is left out.
class RecentTraffic {
 public:
  void add(const Subgraph& subgraph, const Frame& frame);
  // Before an episode that begins with the latest frame.
  float before(LinkId id) const;
  // Unknown unless the episode has been over for two frames.
  float after(LinkId id, Time end) const;

 private:
  struct Rates {
    Time since;
    std::vector<float> bytes;  // by LinkId
  };
  std::deque<Rates> frames_;  // the oldest first
};

// The ports that waited in one episode, and which of them caused it.
class VictimTally {
 public:
  // `age` is the number of frames since the episode's first, and `counted_seconds` the part of this
  // one that the figures are for.
  void add(const HeldLink& held, float share, const Frame& frame, float counted_seconds,
           uint32_t age, const RecentTraffic& recent);
  void add_root(LinkId link, const Frame& frame, uint32_t age, const RecentTraffic& recent);

  // Fills in the lists of an episode whose root and kind are known. `paths` may be null.
  void sort_into(Episode& episode, const LinkGraph& graph, const LinkStates& states,
                 const Paths* paths, const RecentTraffic& recent) const;

 private:
  // A link's bytes a second, around the time when it joined the episode.
  struct Traffic {
    bool from_start = false;
    float before = kUnknown;
    Mean opening;  // in the episode's first frames
    Mean during;

    void add(LinkId link, const Frame& frame, uint32_t age, const RecentTraffic& recent);
    // A change counts only if it came with the episode, and lasted.
    bool rose() const;
    bool fell() const;
  };
  struct Member {
    Victim victim;
    float whole_seconds = 0;  // stalled, whether counted or not
    Traffic traffic;
  };

  std::vector<const Member*> feeders(std::vector<const Member*> adapters, const Episode& episode,
                                     const LinkStates& states, const Paths& paths) const;
  bool backlog_leads_to_root(NodeId leaf, LinkId receiver, const Episode& episode,
                             const LinkStates& states, const Paths& paths) const;
  std::vector<const Member*> risen(std::vector<const Member*> adapters, const Episode& episode,
                                   const RecentTraffic& recent) const;

  std::unordered_map<LinkId, Member> members_;
  std::unordered_map<LinkId, Traffic> roots_;
};

}  // namespace perfmgr::analysis
