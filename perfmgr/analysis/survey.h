#pragma once

#include <functional>

#include "perfmgr/analysis/frame.h"

namespace perfmgr::analysis {

// Finds, from the peaks of a whole period, the cables that a trace could ever lead along.
class Survey {
 public:
  // The totals are parallel to the ends of the whole fabric.
  Survey(const LinkGraph& graph, const Focus& whole, std::span<const Summary> totals);

  void suspect(LinkId id) { troubled_[id] = true; }

  // The needed cables, and all those of the switches that trouble on them is connected with. With
  // no test for what is needed, those of every switch with trouble.
  Focus focus(const std::function<bool(LinkId)>& needed) const;

 private:
  const LinkGraph& graph_;
  std::vector<bool> stalled_;   // at some time
  std::vector<bool> troubled_;  // stalled, full or faulty
  std::vector<bool> patchy_;    // known for only a part of the time, so its mean would mislead
  LinkId witness_ = 0;          // recorded for longest; it shows where the recording has gaps
};

}  // namespace perfmgr::analysis
